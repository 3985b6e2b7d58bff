// A block of up to TILE_ROWS x TILE_COLUMNS floats that a group holds, and what tsqr.cl does to it.
//
// On a GPU it is in registers: a thread has THREAD_ROWS rows of one strip of columns, and its
// neighbours have the next vectors down. A processor's one thread has it all, in the cache.
// Every algorithm on it is a sweep: for each column in turn, the threads that hold it share it,
// and all add multiples of it to the columns on its right.

#define STRIP (THREAD_COLUMNS < 8 ? THREAD_COLUMNS : 8)
#define VECTORS (THREAD_ROWS / WIDTH)
#define PARTS (TILE_ROWS / THREAD_ROWS) // the threads that share a column

#if defined(__OPENCL_VERSION__) && (defined(__x86_64__) || defined(__aarch64__))
#define COMPILED_FOR_PROCESSOR 1
#else
#define COMPILED_FOR_PROCESSOR 0
#endif

// On a processor, inlining would only add to the time that compiling takes. Its one thread shares
// with nobody, and PoCL loses local memory in a function that is not inlined.
#if THREADS == 1 && COMPILED_FOR_PROCESSOR
#undef SHARED
#undef LOCAL
#define SHARED
#define LOCAL
#else
#undef ROUTINE
#define ROUTINE FUNCTION
#endif

typedef struct {
    Lanes own[THREAD_COLUMNS][VECTORS + (THREADS == 1 ? 2 : 0)]; // padded for a cache's sets
    int rows, columns;
} Block;

typedef struct {
    // A sweep's steps take turns at these, so that one need not wait for the last to be read.
    Vector column[2][TILE_ROWS / WIDTH];
    // In row j, the multiples of column j that its step adds. Padding spreads them over the banks.
    Vector multiples[TILE_COLUMNS][TILE_COLUMNS / WIDTH + 1];
    float by_part[TILE_COLUMNS][PARTS + 1];
    float row[TILE_COLUMNS], factors[TILE_COLUMNS];
} Exchange;

FUNCTION int part_index(void) {
    return thread_index() % PARTS;
}

// Where own[k][i] lies in the block.
FUNCTION int column_of(int k) {
    return thread_index() / PARTS * STRIP + k;
}

FUNCTION int row_of(int i) {
    return (i * PARTS + part_index()) * WIDTH;
}

// The first k of a thread's whose column is `column` or later.
FUNCTION int own_from(int column) {
    return column > column_of(0) ? column - column_of(0) : 0;
}

// Loops over what a thread holds; FOR_ROW finds one of the top TILE_COLUMNS rows. A processor goes
// straight to what it wants, in a GPU's kernels too: PoCL takes minutes to compile the other form.
// Registers have no addresses, so a GPU unrolls every loop and tests each turn.
// clang-format off
#if THREADS == 1 || COMPILED_FOR_PROCESSOR
#define HAS_STRIP(k, block)                                                                        \
    ((k) < THREAD_COLUMNS && column_of((k) / STRIP * STRIP) < (block)->columns)
#define FOR_VECTORS(i, block) ROLLED for (int i = 0, end = (block)->rows; row_of(i) < end; i++)
#define FOR_STRIPS(s, block, first)                                                                \
    ROLLED for (int s = own_from(first) / STRIP * STRIP; HAS_STRIP(s, block); s += STRIP)
#define FOR_COLUMNS(k, block, first) ROLLED for (int k = own_from(first); HAS_STRIP(k, block); k++)
#define FOR_COLUMN(k, column)                                                                      \
    for (int k = (column) - column_of(0), held = k >= 0 && k < THREAD_COLUMNS; held; held = 0)
#define FOR_ROW(i, l, row)                                                                         \
    for (int i = (row) / WIDTH / PARTS, l = (row) % WIDTH, held = row_of(i) + l == (row); held;    \
         held = 0)
#else
#define FOR_VECTORS(i, block) UNROLL for (int i = 0; i < VECTORS; i++)
#define FOR_STRIPS(s, block, first) for (int s = 0, held = own_from(first) < STRIP; held; held = 0)
#define FOR_COLUMNS(k, block, first)                                                               \
    if (own_from(first) < STRIP) UNROLL for (int k = 0; k < STRIP; k++)
#define FOR_COLUMN(k, column)                                                                      \
    if (column_of(0) == (column) / STRIP * STRIP)                                                  \
        UNROLL for (int k = 0; k < STRIP; k++) if (column_of(k) == (column))
#define FOR_ROW(i, l, row) UNROLL for (int i = 0, l = 0; l < WIDTH; l++) if (row_of(0) + l == (row))
#endif
// clang-format on

// Shares out the columns from `first` on, for work on one number of each.
#define FOR_SHARE(column, block, first)                                                            \
    ROLLED for (int column = (first) + thread_index(); column < (block)->columns; column += THREADS)

// A sweep's steps. The compiler has to see that there is a first one: for each loop with barriers
// that may be skipped, PoCL makes two copies of all that follows.
#define FOR_STEPS(j, block, from_right)                                                            \
    ROLLED for (int step = 0, j = (from_right) ? (block)->columns - 1 : 0, more = 1; more;         \
                more = ++step < (block)->columns, j += (from_right) ? -1 : 1)

#define MULTIPLE(shared, j, column) ((LOCAL float *)(shared)->multiples[column])[j]

// A matrix of floats in global memory, with whole and aligned vectors.
typedef struct {
    GLOBAL float *start;
    int stride;
} View;

FUNCTION GLOBAL Vector *vector_at(View view, int row, int column) {
    return (GLOBAL Vector *)(view.start + row + column * view.stride);
}

FUNCTION bool is_inside(const Block *block, int k, int i) {
    return row_of(i) < block->rows && column_of(k) < block->columns;
}

ROUTINE void load_block(Block *block, View from, int rows) {
    block->rows = rows;
    FOR_COLUMNS(k, block, 0) {
        FOR_VECTORS(i, block) {
            block->own[k][i].vector = broadcast_float(0);
            if (is_inside(block, k, i)) {
                block->own[k][i].vector = *vector_at(from, row_of(i), column_of(k));
            }
        }
    }
}

ROUTINE void store_block(const Block *block, View to) {
    FOR_COLUMNS(k, block, 0) {
        FOR_VECTORS(i, block) {
            if (is_inside(block, k, i)) {
                *vector_at(to, row_of(i), column_of(k)) = block->own[k][i].vector;
            }
        }
    }
}

// Multiplies each column by its entry of `factors`.
ROUTINE void scale_columns(Block *block, LOCAL const Exchange *shared) {
    FOR_COLUMNS(k, block, 0) {
        const float factor = column_of(k) < block->columns ? shared->factors[column_of(k)] : 0;
        FOR_VECTORS(i, block) {
            block->own[k][i].vector = factor * block->own[k][i].vector;
        }
    }
}

// Leaves each thread's largest magnitude of each column in `by_part`.
FUNCTION void find_largest(const Block *block, LOCAL Exchange *shared) {
    FOR_COLUMNS(k, block, 0) {
        Lanes largest;
        largest.vector = broadcast_float(0);
        FOR_VECTORS(i, block) {
            UNROLL for (int l = 0; l < WIDTH; l++) {
                const float size = fabs(block->own[k][i].lane[l]);
                largest.lane[l] = size > largest.lane[l] ? size : largest.lane[l];
            }
        }
        float most = 0;
        UNROLL for (int l = 0; l < WIDTH; l++) {
            most = largest.lane[l] > most ? largest.lane[l] : most;
        }
        shared->by_part[column_of(k)][part_index()] = most;
    }
}

// Moves row j, from the diagonal on, to `row`, and leaves zeros.
FUNCTION void take_row(Block *block, LOCAL Exchange *shared, int j) {
    FOR_COLUMNS(k, block, j) {
        if (column_of(k) >= j) {
            FOR_ROW(i, l, j) {
                shared->row[column_of(k)] = block->own[k][i].lane[l];
                block->own[k][i].lane[l] = 0;
            }
        }
    }
}

FUNCTION void put_row(Block *block, LOCAL const Exchange *shared, int j) {
    FOR_COLUMNS(k, block, j) {
        if (column_of(k) >= j && column_of(k) < block->columns) {
            FOR_ROW(i, l, j) {
                block->own[k][i].lane[l] = shared->row[column_of(k)];
            }
        }
    }
}

FUNCTION void share_column(const Block *block, LOCAL Exchange *shared, int j) {
    FOR_COLUMN(k, j) {
        FOR_VECTORS(i, block) {
            shared->column[j % 2][row_of(i) / WIDTH] = block->own[k][i].vector;
        }
    }
    synchronize_local();
}

// Of the shared column with itself and those on its right. `product_with` then gives them.
ROUTINE void find_products(const Block *block, LOCAL Exchange *shared, int j) {
    FOR_STRIPS(s, block, j) {
        Lanes sums[STRIP];
        UNROLL for (int k = 0; k < STRIP; k++) {
            sums[k].vector = broadcast_float(0);
        }
        FOR_VECTORS(i, block) {
            const Vector x = shared->column[j % 2][row_of(i) / WIDTH];
            UNROLL for (int k = 0; k < STRIP; k++) {
                sums[k].vector = multiply_add(x, block->own[s + k][i].vector, sums[k].vector);
            }
        }
        UNROLL for (int k = 0; k < STRIP; k++) {
            float sum = sums[k].lane[0];
            UNROLL for (int l = 1; l < WIDTH; l++) {
                sum += sums[k].lane[l];
            }
            shared->by_part[column_of(s + k)][part_index()] = sum;
        }
    }
    synchronize_local();
}

FUNCTION float product_with(LOCAL const Exchange *shared, int column) {
    float sum = shared->by_part[column][0];
    UNROLL for (int part = 1; part < PARTS; part++) {
        sum += shared->by_part[column][part];
    }
    return sum;
}

// Column j becomes its own multiple of the shared column, and those on its right gain theirs.
ROUTINE void add_multiples(Block *block, LOCAL const Exchange *shared, int j) {
    FOR_COLUMN(k, j) {
        FOR_VECTORS(i, block) {
            block->own[k][i].vector = broadcast_float(0);
        }
    }
    FOR_COLUMNS(k, block, j) {
        const bool gains = column_of(k) >= j && column_of(k) < block->columns;
        const Vector multiple = broadcast_float(gains ? MULTIPLE(shared, j, column_of(k)) : 0);
        FOR_VECTORS(i, block) {
            const Vector x = shared->column[j % 2][row_of(i) / WIDTH];
            block->own[k][i].vector = multiply_add(x, multiple, block->own[k][i].vector);
        }
    }
}

// Solves X (I - M) = block, for the M above the diagonal of `multiples`, which has to be ones.
FUNCTION void solve(Block *block, LOCAL Exchange *shared) {
    FOR_STEPS(j, block, false) {
        share_column(block, shared, j);
        add_multiples(block, shared, j);
    }
}

// Multiplies the block by the upper triangle in `multiples`, which has zeros below.
ROUTINE void multiply_block(Block *block, LOCAL Exchange *shared) {
#if THREADS == 1
    // A sweep would store every term. With all columns at hand, a strip's sums stay in registers.
    for (int s = (block->columns - 1) / STRIP * STRIP; s >= 0; s -= STRIP) {
        const int terms = items_left(0, block->columns, s + STRIP);
        FOR_VECTORS(i, block) {
            Vector sums[STRIP];
            UNROLL for (int k = 0; k < STRIP; k++) {
                sums[k] = broadcast_float(0);
            }
            ROLLED for (int j = 0; j < terms; j++) {
                UNROLL for (int k = 0; k < STRIP; k++) {
                    const float multiple = MULTIPLE(shared, j, s + k < terms ? s + k : s);
                    sums[k] =
                        multiply_add(block->own[j][i].vector, broadcast_float(multiple), sums[k]);
                }
            }
            UNROLL for (int k = 0; k < STRIP; k++) {
                block->own[s + k][i].vector = sums[k];
            }
        }
    }
#else
    FOR_STEPS(j, block, true) {
        share_column(block, shared, j);
        add_multiples(block, shared, j);
    }
    synchronize_local();
#endif
}
