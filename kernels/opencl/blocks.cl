// GEMM and implicit-GEMM convolution for devices that are processors: wide vectors, packed
// operands, and one work-item to a group, so no barriers.
//
// A work-item computes up to TILE_ROWS x TILE_COLUMNS of C. For each TILE_DEPTH terms it packs its
// rows of A, and then strip after strip of B, into private memory, which is the core's cache.
// THREAD_ROWS x THREAD_COLUMNS accumulators stay in registers. Every sum runs from zero in
// increasing k. Layouts are chosen at run time, because these drivers take seconds to compile each
// variant.

#define ROW_VECTORS (THREAD_ROWS / WIDTH)
#define PANELS (TILE_ROWS / THREAD_ROWS)
#define STRIP 48                     // columns: a multiple of every WIDTH and THREAD_COLUMNS
#define B_PITCH (TILE_DEPTH + WIDTH) // leaves room for a last vector to run over

// Packed, A is [panel][term][ROW_VECTORS], and a strip of B is [column][term].
typedef Vector PackedA[PANELS][TILE_DEPTH * ROW_VECTORS];
typedef Vector PackedB[STRIP][B_PITCH / WIDTH];

FUNCTION void put_vector(Vector values, Accumulator *to) {
    typedef struct __attribute__((packed)) {
        Vector vector;
    } Anywhere;
    ((Anywhere *)to)->vector = values;
}

// Turns up to WIDTH runs of `length` numbers into `length` vectors, `step` apart. Up to a multiple
// of WIDTH, zeros follow.
ROUTINE void transpose_runs(GLOBAL const Stored *from, Index stride, int runs, int length,
                            Vector *to, int step) {
    for (int first = 0; first < length; first += WIDTH) {
        Vector square[WIDTH];
        UNROLL for (int i = 0; i < WIDTH; i++) {
            square[i] =
                i < runs ? load_vector(from + i * stride + first, length - first) : (Vector)0;
        }
        UNROLL for (int round = 1; round < WIDTH; round *= 2) {
            Vector shuffled[WIDTH];
            UNROLL for (int i = 0; i < WIDTH / 2; i++) {
                shuffled[i] = (Vector)(square[2 * i].even, square[2 * i + 1].even);
                shuffled[i + WIDTH / 2] = (Vector)(square[2 * i].odd, square[2 * i + 1].odd);
            }
            UNROLL for (int i = 0; i < WIDTH; i++) {
                square[i] = shuffled[i];
            }
        }
        UNROLL for (int i = 0; i < WIDTH; i++) {
            to[(first + i) * step] = square[i];
        }
    }
}

// Fills whole panels, with zeros below `rows`.
FUNCTION void pack_a(const ProductArguments *p, GLOBAL const Stored *a, int rows, int terms,
                     PackedA packed) {
    const int panels = (rows + THREAD_ROWS - 1) / THREAD_ROWS;
    if (p->a_along_k) {
        for (int i = 0; i < panels * ROW_VECTORS; i++) {
            transpose_runs(a + i * WIDTH * p->a_stride, p->a_stride, rows - i * WIDTH, terms,
                           &packed[i / ROW_VECTORS][i % ROW_VECTORS], ROW_VECTORS);
        }
        return;
    }
    for (int term = 0; term < terms; term++, a += p->a_stride) {
        for (int panel = 0; panel < panels; panel++) {
            UNROLL for (int i = 0; i < ROW_VECTORS; i++) {
                const int row = panel * THREAD_ROWS + i * WIDTH;
                packed[panel][term * ROW_VECTORS + i] = load_vector(a + row, rows - row);
            }
        }
    }
}

// Writes whole vectors, and may read as far as `readable`.
FUNCTION void pack_run(GLOBAL const Stored *from, int length, int readable, Accumulator *to) {
    for (int i = 0; i < length; i += WIDTH) {
        put_vector(load_vector(from + i, readable - i), to + i);
    }
}

FUNCTION void clear_run(int length, Accumulator *to) {
    for (int i = 0; i < length; i += WIDTH) {
        put_vector((Vector)0, to + i);
    }
}

// One column of the unfolded image: a run of channels for each tap.
FUNCTION void pack_window(const ProductArguments *p, GLOBAL const Stored *image, Window window,
                          Tap tap, int terms, Accumulator *to) {
    // A short run is read as a whole vector, except in an image's last row, where that may overrun.
    const int spare = (Index)p->width * p->b_stride >= WIDTH ? WIDTH - 1 : 0;
    const int last_y = window.y + (p->filter_height - 1) * p->dilation_y;
    const int overrun = last_y < p->height - 1 ? spare : 0;
    for (int term = 0; term < terms;) {
        const int length = min(p->group_channels - tap.channel, terms - term);
        if (tap_is_inside(p, window, tap)) {
            pack_run(image + window.offset + tap_offset(p, tap), length, length + overrun,
                     to + term);
        } else {
            clear_run(length, to + term);
        }
        term += length;
        tap.channel = 0;
        if (++tap.s == p->filter_width) {
            tap.s = 0;
            tap.r++;
        }
    }
}

FUNCTION void pack_b(const ProductArguments *p, GLOBAL const Stored *b, Index column, int columns,
                     Index term, int terms, PackedB packed) {
    if (p->unfolds) {
        const Tap tap = tap_of(p, (int)term);
        for (int j = 0; j < columns; j++) {
            pack_window(p, b, window_of(p, column + j), tap, terms, (Accumulator *)packed[j]);
        }
    } else if (p->b_along_k) {
        for (int j = 0; j < columns; j++) {
            pack_run(b + (column + j) * p->b_stride + term, terms, terms, (Accumulator *)packed[j]);
        }
    } else {
        for (int i = 0; i < terms; i += WIDTH) {
            transpose_runs(b + (term + i) * p->b_stride + column, p->b_stride, terms - i, columns,
                           &packed[0][i / WIDTH], B_PITCH / WIDTH);
        }
    }
    for (int j = columns; j % THREAD_COLUMNS != 0; j++) {
        clear_run(terms, (Accumulator *)packed[j]);
    }
}

// Accumulators are kept as [column][row], with `pitch` vectors to a column.
ROUTINE void multiply_panel(const Vector *a, const Accumulator *b, int terms, bool fresh,
                            Vector *kept, int pitch) {
    Vector acc[THREAD_COLUMNS][ROW_VECTORS];
    UNROLL for (int i = 0; i < THREAD_COLUMNS * ROW_VECTORS; i++) {
        const int j = i / ROW_VECTORS;
        acc[j][i % ROW_VECTORS] = fresh ? (Vector)0 : kept[j * pitch + i % ROW_VECTORS];
    }
    _Pragma("unroll 4") for (const Accumulator *end = b + terms; b < end; b++, a += ROW_VECTORS) {
        UNROLL for (int j = 0; j < THREAD_COLUMNS; j++) {
            UNROLL for (int i = 0; i < ROW_VECTORS; i++) {
                acc[j][i] = multiply_add(a[i], broadcast(b[j * B_PITCH]), acc[j][i]);
            }
        }
    }
    UNROLL for (int i = 0; i < THREAD_COLUMNS * ROW_VECTORS; i++) {
        kept[i / ROW_VECTORS * pitch + i % ROW_VECTORS] = acc[i / ROW_VECTORS][i % ROW_VECTORS];
    }
}

KERNEL blocks(PRODUCT_PARAMETERS(GLOBAL)) {
    PackedA packed_a;
    PackedB packed_b;
    Vector acc[TILE_COLUMNS * TILE_ROWS / WIDTH];
    const GroupTile tile = group_tile(&p, first_group + group_index());
    const int panels = (tile.rows + THREAD_ROWS - 1) / THREAD_ROWS;
    const int pitch = panels * ROW_VECTORS;
    a += p.a_offset + tile.member * p.a_batch_stride + tile.row * (p.a_along_k ? p.a_stride : 1);
    b += p.b_offset + tile.member * p.b_batch_stride;

    for (Index term = 0; term < p.k; term += TILE_DEPTH) {
        const int terms = items_left(term, p.k, TILE_DEPTH);
        pack_a(&p, a, tile.rows, terms, packed_a);
        for (int strip = 0; strip < tile.columns; strip += STRIP) {
            const int columns = min(STRIP, tile.columns - strip);
            pack_b(&p, b, tile.column + strip, columns, term, terms, packed_b);
            for (int j = 0; j < columns; j += THREAD_COLUMNS) {
                for (int panel = 0; panel < panels; panel++) {
                    multiply_panel(packed_a[panel], (const Accumulator *)packed_b[j], terms,
                                   term == 0, acc + (strip + j) * pitch + panel * ROW_VECTORS,
                                   pitch);
                }
            }
        }
        a += TILE_DEPTH * (p.a_along_k ? 1 : p.a_stride);
    }

    for (int j = 0; j < tile.columns; j++) {
        for (int i = 0; i < pitch; i++) {
            store_accumulators(&p, c, &tile, i * WIDTH, j, acc[j * pitch + i]);
        }
    }
}
