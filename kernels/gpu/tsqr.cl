// Householder QR of a tall leaf in fp32, by as many groups as it has blocks of rows. It is TSQR,
// followed by Householder reconstruction (Ballard and others 2014), and has three parts:
//
// 1. Each node of a tree factors its block, keeps the thin Q, and hands R to its parent, whose
//    block is the stack of its children's. A level is a launch, so no group waits for another.
// 2. The leaf's Q is a product along each path of the tree. The root forms its top square Q1, and
//    factors Q1 - S = V1 U, with signs S that keep every pivot between 1 and 2. Then S R and
//    T = -U S inv(V1') are those of Householder QR.
// 3. Each block at the bottom forms its rows of the reflectors, V = Q inv(U).

typedef struct {
    Exchange exchange;
    // For each column: the power of two that it was divided by, and of its reflector I + g u u',
    // g and u's first entry.
    float sizes[TILE_COLUMNS], gains[TILE_COLUMNS], leads[TILE_COLUMNS];
} Shared;

// The blocks of all nodes lie in `tree`, level after level, and the root's squares after them.
typedef struct {
    unsigned int level_start, level_size, index;
} Node;

FUNCTION Node bottom_node(const TsqrArguments *p, unsigned int index) {
    const Node node = {0, p->bottom_nodes, index};
    return node;
}

FUNCTION bool is_root(Node node) {
    return node.level_size == 1;
}

FUNCTION Node parent_of(const TsqrArguments *p, Node node) {
    const Node parent = {node.level_start + node.level_size,
                         (node.level_size + p->children - 1) / p->children,
                         node.index / p->children};
    return parent;
}

FUNCTION View block_of(const TsqrArguments *p, GLOBAL float *tree, Node node) {
    const View view = {tree + (Index)(node.level_start + node.index) * p->block_rows * p->width,
                       p->block_rows};
    return view;
}

FUNCTION View square_of(const TsqrArguments *p, GLOBAL float *tree, int square) {
    const View view = {tree + (Index)p->nodes * p->block_rows * p->width + square * p->square_rows,
                       TSQR_SQUARES * p->square_rows};
    return view;
}

// The node's rows of its parent's block. They hold its R, and then their part of the parent's Q,
// which is a triangle too. For the root, inv(U) takes that part.
FUNCTION View slice_of(const TsqrArguments *p, GLOBAL float *tree, Node node) {
    if (is_root(node)) {
        return square_of(p, tree, TSQR_INVERSE);
    }
    View view = block_of(p, tree, parent_of(p, node));
    view.start += node.index % p->children * p->square_rows;
    return view;
}

// Shares out the vectors of a matrix that is as wide as the leaf.
// clang-format off
#define FOR_SHARE_OF_VECTORS(row, column, p, rows)                                                 \
    ROLLED for (int each = thread_index(), down = ((rows) + WIDTH - 1) / WIDTH;                    \
                each < down * (p)->width; each += THREADS)                                         \
        for (int row = each % down * WIDTH, column = each / down, once = 1; once; once = 0)
// clang-format on

ROUTINE void fill_square(const TsqrArguments *p, View square, float diagonal) {
    FOR_SHARE_OF_VECTORS(row, column, p, p->square_rows) {
        Lanes values;
        UNROLL for (int l = 0; l < WIDTH; l++) {
            values.lane[l] = row + l == column ? diagonal : 0;
        }
        *vector_at(square, row, column) = values.vector;
    }
}

ROUTINE void multiply_by(const TsqrArguments *p, Block *block, LOCAL Exchange *shared,
                         View triangle) {
    FOR_SHARE_OF_VECTORS(row, column, p, p->square_rows) {
        shared->multiples[column][row / WIDTH] = *vector_at(triangle, row, column);
    }
    multiply_block(block, shared);
}

// ---- A node ----

// `in_vectors` is a constant, so that a GPU has all its loads in flight before it waits for one.
FUNCTION void load_rows(Block *block, GLOBAL const Stored *from, Index stride, int rows,
                        bool in_vectors) {
    FOR_COLUMNS(k, block, 0) {
        FOR_VECTORS(i, block) {
            const int count = column_of(k) < block->columns ? rows - row_of(i) : 0;
            const Index at = count > 0 ? row_of(i) + column_of(k) * stride : 0;
            const Vector values =
                vector_of(load(from + at, in_vectors ? WIDTH : count, in_vectors));
            block->own[k][i].vector = count > 0 ? values : broadcast_float(0);
        }
    }
}

FUNCTION int rows_of_bottom(const TsqrArguments *p, Node node) {
    return items_left((Index)node.index * p->block_rows, p->rows, p->block_rows);
}

// A last block with fewer rows than columns gets rows of zeros, which stay zeros in the leaf's Q.
FUNCTION void load_bottom(const TsqrArguments *p, Block *block, GLOBAL const Stored *panel,
                          Node node) {
    const int rows = rows_of_bottom(p, node);
    block->rows = rows > p->square_rows ? rows : p->square_rows;
    panel += p->panel_offset + (Index)node.index * p->block_rows;
    if (THREADS > 1 && p->panel_aligned && rows % WIDTH == 0) {
        load_rows(block, panel, p->panel_stride, rows, true);
    } else {
        load_rows(block, panel, p->panel_stride, rows, false);
    }
}

// A power of two brings each column near 1, where squares neither overflow nor underflow.
FUNCTION void normalize(Block *block, LOCAL Shared *shared) {
    find_largest(block, &shared->exchange);
    synchronize();
    FOR_SHARE(column, block, 0) {
        float largest = 2e-38f;
        UNROLL for (int part = 0; part < PARTS; part++) {
            largest = fmax(largest, shared->exchange.by_part[column][part]);
        }
        const int exponent = ilogb(fmin(largest, 8e37f));
        shared->exchange.factors[column] = ldexp(1.0f, -exponent);
        shared->sizes[column] = ldexp(1.0f, exponent);
    }
    synchronize_local();
    scale_columns(block, &shared->exchange);
}

// Gives row j of R, and the multiples that reflect the rows below it.
FUNCTION void find_reflector(const Block *block, LOCAL Shared *shared, int j, View r) {
    LOCAL Exchange *exchange = &shared->exchange;
    const float head = exchange->row[j];
    const float squares = product_with(exchange, j);
    // A tail below 2^-45 of its column is dropped: that is far less than rounding changes, and
    // its squares may have underflowed. A NaN goes on.
    const bool reflects = !(squares < 8e-28f);
    const float diagonal = reflects ? -copysign(sqrt(head * head + squares), head) : head;
    const float lead = head - diagonal;
    const float gain = reflects ? 1 / (diagonal * lead) : 0;
    FOR_SHARE(column, block, j) {
        const float top = exchange->row[column];
        const float multiple = gain * (lead * top + product_with(exchange, column));
        MULTIPLE(exchange, j, column) = column == j ? 1 : multiple;
        r.start[j + column * r.stride] =
            (column == j ? diagonal : top + lead * multiple) * shared->sizes[column];
    }
    if (thread_index() == 0) {
        shared->gains[j] = gain;
        shared->leads[j] = lead;
    }
}

// As LAPACK's geqr2. The block is left with the reflectors' tails.
FUNCTION void triangulate(Block *block, LOCAL Shared *shared, View r) {
    FOR_STEPS(j, block, false) {
        take_row(block, &shared->exchange, j);
        share_column(block, &shared->exchange, j);
        find_products(block, &shared->exchange, j);
        if (j + thread_index() < block->columns) {
            find_reflector(block, shared, j, r);
        }
        synchronize_local();
        add_multiples(block, &shared->exchange, j);
    }
    synchronize_local();
}

// As LAPACK's org2r. Until its step, column j stands for that of the identity.
FUNCTION void form_q(Block *block, LOCAL Shared *shared) {
    LOCAL Exchange *exchange = &shared->exchange;
    FOR_STEPS(j, block, true) {
        share_column(block, exchange, j);
        find_products(block, exchange, j);
        FOR_SHARE(column, block, j) {
            const float lead = shared->leads[j];
            const float multiple =
                shared->gains[j] * (column == j ? lead : product_with(exchange, column));
            MULTIPLE(exchange, j, column) = multiple;
            exchange->row[column] = lead * multiple + (column == j ? 1 : 0);
        }
        synchronize_local();
        add_multiples(block, exchange, j);
        put_row(block, exchange, j);
    }
}

// Returns whether the node is the root.
FUNCTION bool factor_node(const TsqrArguments *p, Block *block, LOCAL Shared *shared,
                          GLOBAL const Stored *panel, GLOBAL float *tree, unsigned int index) {
    const Node node = {p->level_start, p->level_size, index};
    if (p->level_start == 0) {
        load_bottom(p, block, panel, node);
    } else {
        const int children = items_left(index * p->children, p->level_below, (int)p->children);
        load_block(block, block_of(p, tree, node), children * p->square_rows);
    }
    const View r = is_root(node) ? square_of(p, tree, TSQR_R) : slice_of(p, tree, node);
    fill_square(p, r, 0);
    normalize(block, shared);
    triangulate(block, shared, r);
    form_q(block, shared);
    store_block(block, block_of(p, tree, node));
    synchronize();
    return is_root(node);
}

// ---- The root ----

// Turns Q1 over the identity into V1 over inv(U), and leaves -S in `factors`.
FUNCTION void eliminate(Block *block, LOCAL Exchange *shared, View u) {
    FOR_STEPS(j, block, false) {
        take_row(block, shared, j);
        share_column(block, shared, j);
        FOR_SHARE(column, block, j) {
            const float sign = copysign(1.0f, shared->row[j]);
            const float pivot = shared->row[j] + sign;
            MULTIPLE(shared, j, column) = (column == j ? 1 : -shared->row[column]) / pivot;
            u.start[j + column * u.stride] = column == j ? pivot : shared->row[column];
            if (column == j) {
                shared->factors[j] = sign;
            }
        }
        synchronize_local();
        add_multiples(block, shared, j);
    }
}

ROUTINE void put(Vector values, GLOBAL Stored *to, int count) {
    store(stored_of(floats_of(values)), to, count, false);
}

// Writes the top square of the leaf and of V, and leaves the multiples that solve with V1'.
FUNCTION void put_top(const TsqrArguments *p, LOCAL Exchange *shared, GLOBAL float *tree,
                      GLOBAL Stored *panel, GLOBAL Stored *v) {
    const int rows = items_left(0, p->rows, p->square_rows);
    FOR_SHARE_OF_VECTORS(row, column, p, rows) {
        Lanes factors, reflector;
        factors.vector = *vector_at(square_of(p, tree, TSQR_R), row, column);
        reflector.vector = *vector_at(square_of(p, tree, TSQR_TOP), row, column);
        EDGE_LOOP for (int l = 0; l < WIDTH; l++) {
            const int i = row + l;
            factors.lane[l] =
                i <= column ? -shared->factors[i] * factors.lane[l] : reflector.lane[l];
            if (i >= column && i < p->width) {
                MULTIPLE(shared, column, i) = i == column ? 1 : -reflector.lane[l];
            }
            reflector.lane[l] = i == column ? 1 : reflector.lane[l];
        }
        put(factors.vector, panel + p->panel_offset + row + column * p->panel_stride, rows - row);
        put(reflector.vector, v + p->v_offset + row + column * p->v_stride, rows - row);
    }
    FOR_SHARE_OF_VECTORS(row, column, p, p->rows_above) {
        put(broadcast_float(0), v + (p->v_offset - p->rows_above) + row + column * p->v_stride,
            p->rows_above - row);
    }
}

FUNCTION void put_t(const TsqrArguments *p, View found, GLOBAL Stored *t, GLOBAL Stored *tau) {
    FOR_SHARE_OF_VECTORS(row, column, p, p->t_rows) {
        put(row <= column ? *vector_at(found, row, column) : broadcast_float(0),
            t + p->t_offset + row + column * p->t_stride, p->t_rows - row);
        if (row == 0 && p->has_tau) {
            put(broadcast_float(found.start[column + column * found.stride]),
                tau + p->tau_offset + column, 1);
        }
    }
}

FUNCTION void reconstruct(const TsqrArguments *p, Block *block, LOCAL Exchange *shared,
                          GLOBAL Stored *panel, GLOBAL Stored *reflectors, GLOBAL Stored *tau,
                          GLOBAL float *tree) {
    const View top = square_of(p, tree, TSQR_TOP);
    const View u = square_of(p, tree, TSQR_U);
    load_block(block, block_of(p, tree, bottom_node(p, 0)), p->square_rows);
    for (Node node = bottom_node(p, 0); !is_root(node); node = parent_of(p, node)) {
        multiply_by(p, block, shared, slice_of(p, tree, node));
    }
    store_block(block, top);
    fill_square(p, square_of(p, tree, TSQR_INVERSE), 1);
    fill_square(p, u, 0);
    synchronize();

    load_block(block, top, 2 * p->square_rows);
    eliminate(block, shared, u);
    store_block(block, top);
    synchronize();

    put_top(p, shared, tree, panel, reflectors);
    load_block(block, u, p->square_rows);
    scale_columns(block, shared);
    solve(block, shared);
    store_block(block, u);
    synchronize();
    put_t(p, u, reflectors, tau);
}

// ---- The reflectors below the top square ----

ROUTINE void put_rows(const Block *block, GLOBAL Stored *to, Index stride, int first,
                      bool aligned) {
    FOR_COLUMNS(k, block, 0) {
        FOR_VECTORS(i, block) {
            if (row_of(i) >= first && is_inside(block, k, i)) {
                store(stored_of(floats_of(block->own[k][i].vector)),
                      to + row_of(i) + column_of(k) * stride, block->rows - row_of(i), aligned);
            }
        }
    }
}

// The small triangles are multiplied first, in the node's slice, which no other group reads.
FUNCTION void spread(const TsqrArguments *p, Block *block, LOCAL Exchange *shared,
                     GLOBAL Stored *panel, GLOBAL Stored *v, GLOBAL float *tree,
                     unsigned int index) {
    const Node node = bottom_node(p, index);
    const View path = slice_of(p, tree, node);
    load_block(block, path, p->square_rows);
    for (Node above = node; !is_root(above);) {
        above = parent_of(p, above);
        multiply_by(p, block, shared, slice_of(p, tree, above));
    }
    store_block(block, path);
    synchronize();

    load_block(block, block_of(p, tree, node), rows_of_bottom(p, node));
    multiply_by(p, block, shared, path);
    const Index row = (Index)index * p->block_rows;
    const int first = index == 0 ? p->square_rows : 0;
    put_rows(block, panel + p->panel_offset + row, p->panel_stride, first, p->panel_aligned);
    put_rows(block, v + p->v_offset + row, p->v_stride, first, p->v_aligned);
}

// V and T are both in `reflectors`.
KERNEL tsqr(GLOBAL Stored *panel, GLOBAL Stored *reflectors, GLOBAL Stored *tau, GLOBAL float *tree,
            const TsqrArguments p, const unsigned int first_group) {
    SHARED Shared shared;
    Block block;
    block.columns = p.width;
    tree += p.tree_offset;
    const unsigned int group = first_group + group_index();
    if (p.part == TSQR_SPREAD) {
        spread(&p, &block, &shared.exchange, panel, reflectors, tree, group);
    } else if (p.part == TSQR_FACTOR && factor_node(&p, &block, &shared, panel, tree, group)) {
        reconstruct(&p, &block, &shared.exchange, panel, reflectors, tau, tree);
    }
}
