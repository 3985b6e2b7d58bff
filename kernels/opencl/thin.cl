// Products with at most TILE_COLUMNS columns, for devices that are processors. Nothing of A is used
// often enough to be worth packing, so it streams by in long runs, and only B is packed.
//
// Where A lies along k, each sum is an inner product, and is split among a vector's lanes.
// Otherwise sums run in increasing k. The layout is chosen at run time, as in blocks.cl.

#define STREAMS 8 // columns of A that are read side by side

typedef Vector PackedB[TILE_COLUMNS][TILE_DEPTH / WIDTH + 1]; // padded, for the cache's sets
typedef Vector Sums[TILE_COLUMNS][TILE_ROWS / WIDTH + 1];

// Zeros fill the last vector of a column, and the columns up to a multiple of THREAD_COLUMNS.
ROUTINE void pack_b(const ProductArguments *p, GLOBAL const Stored *b, int terms, PackedB packed) {
    const int columns = (int)p->n;
    for (int j = 0; j < columns || j % THREAD_COLUMNS != 0; j++) {
        for (int term = 0; term < terms; term += WIDTH) {
            const bool is_run = p->b_along_k && j < columns;
            packed[j][term / WIDTH] =
                is_run ? load_vector(b + j * p->b_stride + term, terms - term) : (Vector)0;
        }
        for (int term = 0; !p->b_along_k && j < columns && term < terms; term++) {
            ((Accumulator *)packed[j])[term] = accumulator_of(b[term * p->b_stride + j]);
        }
    }
}

typedef Vector Dots[THREAD_COLUMNS][THREAD_ROWS];

FUNCTION void add_to_dots(GLOBAL const Stored *const *rows, PackedB b, int columns, int vector,
                          int count, Dots dots) {
    Vector runs[THREAD_ROWS];
    UNROLL for (int i = 0; i < THREAD_ROWS; i++) {
        runs[i] = load_vector(rows[i] + (Index)vector * WIDTH, count);
    }
    UNROLL_FIRST(j, columns, THREAD_COLUMNS) {
        UNROLL for (int i = 0; i < THREAD_ROWS; i++) {
            dots[j][i] = multiply_add(runs[i], b[j][vector], dots[j][i]);
        }
    }
}

FUNCTION void multiply_rows(GLOBAL const Stored *const *rows, Index next_rows, PackedB b,
                            int columns, int terms, int row, Sums sums) {
    Dots dots = {0};
    for (int vector = 0; vector < terms / WIDTH; vector++) {
        UNROLL for (int i = 0; i < THREAD_ROWS; i++) {
            prefetch_line(rows[i] + next_rows + (Index)vector * WIDTH);
        }
        add_to_dots(rows, b, columns, vector, WIDTH, dots);
    }
    if (terms % WIDTH != 0) {
        add_to_dots(rows, b, columns, terms / WIDTH, terms % WIDTH, dots);
    }
    UNROLL_FIRST(i, columns * THREAD_ROWS, THREAD_COLUMNS * THREAD_ROWS) {
        Lanes dot;
        dot.vector = dots[i / THREAD_ROWS][i % THREAD_ROWS];
        Accumulator *sum = (Accumulator *)sums[i / THREAD_ROWS] + row + i % THREAD_ROWS;
        UNROLL for (int lane = 0; lane < WIDTH; lane++) {
            *sum += dot.lane[lane];
        }
    }
}

// Past the edge the last row stands in, and its sums land in the padding.
ROUTINE void add_inner_products(GLOBAL const Stored *a, Index stride, int height, int columns,
                                PackedB b, int terms, Sums sums) {
    for (int row = 0; row < height; row += THREAD_ROWS) {
        GLOBAL const Stored *rows[THREAD_ROWS];
        UNROLL for (int i = 0; i < THREAD_ROWS; i++) {
            rows[i] = a + min(row + i, height - 1) * stride;
        }
        int j = 0;
        for (; j + 1 < columns; j += THREAD_COLUMNS) {
            multiply_rows(rows, THREAD_ROWS * stride, b + j, THREAD_COLUMNS, terms, row, sums + j);
        }
        if (j < columns) {
            multiply_rows(rows, THREAD_ROWS * stride, b + j, 1, terms, row, sums + j);
        }
    }
}

FUNCTION void add_columns(GLOBAL const Stored *a, Index stride, int streams, int count,
                          const Accumulator *factors, int columns, Vector *sum) {
    Vector runs[STREAMS];
    UNROLL_FIRST(i, streams, STREAMS) {
        runs[i] = load_vector(a + i * stride, count);
    }
    ROLLED for (int j = 0; j < columns; j++) {
        Vector total = *sum;
        UNROLL_FIRST(i, streams, STREAMS) {
            total = multiply_add(runs[i], broadcast(factors[i]), total);
        }
        *sum = total;
        sum += TILE_ROWS / WIDTH + 1;
        factors += TILE_DEPTH + WIDTH;
    }
}

ROUTINE void add_streams(GLOBAL const Stored *a, Index stride, int rows, int columns,
                         const Accumulator *b, int terms, Vector *sums) {
    for (int term = 0; term < terms; term += STREAMS, a += STREAMS * stride) {
        const int streams = min(STREAMS, terms - term);
        const int whole_rows = streams == STREAMS ? rows / WIDTH * WIDTH : 0;
        if (columns == 1 && whole_rows > 0) {
            Accumulator factors[STREAMS]; // a copy can stay in registers
            UNROLL for (int i = 0; i < STREAMS; i++) {
                factors[i] = b[term + i];
            }
            for (int row = 0; row < whole_rows; row += WIDTH) {
                add_columns(a + row, stride, STREAMS, WIDTH, factors, 1, sums + row / WIDTH);
            }
        } else {
            for (int row = 0; row < whole_rows; row += WIDTH) {
                add_columns(a + row, stride, STREAMS, WIDTH, b + term, columns, sums + row / WIDTH);
            }
        }
        for (int i = 0; i < streams; i++) {
            for (int row = whole_rows; row < rows; row += WIDTH) {
                add_columns(a + i * stride + row, stride, 1, rows - row, b + term + i, columns,
                            sums + row / WIDTH);
            }
        }
    }
}

KERNEL thin(PRODUCT_PARAMETERS(GLOBAL)) {
    PackedB packed;
    Sums sums;
    const GroupTile tile = group_tile(&p, first_group + group_index());
    a += p.a_offset + tile.member * p.a_batch_stride + tile.row * (p.a_along_k ? p.a_stride : 1);
    b += p.b_offset + tile.member * p.b_batch_stride;
    for (int j = 0; j < tile.columns || j % THREAD_COLUMNS != 0; j++) {
        for (int row = 0; row < tile.rows + WIDTH; row += WIDTH) {
            sums[j][row / WIDTH] = 0;
        }
    }

    for (Index term = 0; term < p.k; term += TILE_DEPTH) {
        const int terms = items_left(term, p.k, TILE_DEPTH);
        pack_b(&p, b + term * (p.b_along_k ? 1 : p.b_stride), terms, packed);
        if (p.a_along_k) {
            add_inner_products(a + term, p.a_stride, tile.rows, tile.columns, packed, terms, sums);
        } else {
            add_streams(a + term * p.a_stride, p.a_stride, tile.rows, tile.columns,
                        (const Accumulator *)packed, terms, sums[0]);
        }
    }

    for (int j = 0; j < tile.columns; j++) {
        if (p.c_row_stride == 1) {
            for (int row = 0; row < tile.rows; row += WIDTH) {
                store_accumulators(&p, c, &tile, row, j, sums[j][row / WIDTH]);
            }
        } else {
            for (int row = 0; row < tile.rows; row++) {
                store_accumulator(&p, c, &tile, row, j, ((const Accumulator *)sums[j])[row]);
            }
        }
    }
}
