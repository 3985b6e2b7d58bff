// QR's update C -= V (T' (V' C)) for devices that are processors, in one launch.
//
// A work-item takes up to TILE_COLUMNS columns of C through all three products, so they stay with
// one core, and no core waits for another in between. Both small products are rounded to the
// storage format, as they are where each has its own launch. In those two, every lane of a vector
// sums its own share of up to TILE_DEPTH terms, so nothing has to be transposed.

#define STRIP THREAD_COLUMNS
#define PAIR (THREAD_ROWS / WIDTH) // vectors of V in registers
#define PACKED_ROWS 256

typedef Vector PackedStrip[STRIP][TILE_DEPTH / WIDTH + 2]; // padded for the cache's sets
typedef Vector SmallColumn[TILE_ROWS / WIDTH];             // of a small product

FUNCTION Vector rounded(Vector values) {
    return vector_of(stored_of(floats_of(values)));
}

FUNCTION Accumulator sum_of_lanes(Vector values) {
#if WIDTH == 16
    values.lo += values.hi;
#endif
#if WIDTH >= 8
    values.s0123 += values.s4567;
#endif
    values.s01 += values.s23;
    return values.s0 + values.s1;
}

FUNCTION void add_terms(GLOBAL const Stored *a[PAIR], const PackedStrip b, int row, int count,
                        Vector sums[STRIP][PAIR]) {
    Vector x[PAIR];
    UNROLL for (int i = 0; i < PAIR; i++) {
        x[i] = load_vector(a[i] + row, count);
    }
    UNROLL for (int j = 0; j < STRIP; j++) {
        UNROLL for (int i = 0; i < PAIR; i++) {
            sums[j][i] = multiply_add(x[i], b[j][(unsigned int)row / WIDTH], sums[j][i]);
        }
    }
}

// W += A' B, for `rows` rows of each.
ROUTINE void add_inner_products(GLOBAL const Stored *a, Index stride, int width, int rows,
                                const PackedStrip b, SmallColumn *w) {
    for (int first = 0; first < width; first += PAIR) {
        GLOBAL const Stored *columns[PAIR]; // past the edge, the last stands in
        Vector sums[STRIP][PAIR];
        UNROLL for (int i = 0; i < STRIP * PAIR; i++) {
            columns[i % PAIR] = a + min(first + i % PAIR, width - 1) * stride;
            sums[i / PAIR][i % PAIR] = 0;
        }
        int row = 0;
        ROLLED for (; row + WIDTH <= rows; row += WIDTH) {
            add_terms(columns, b, row, WIDTH, sums);
        }
        if (row < rows) {
            add_terms(columns, b, row, rows - row, sums);
        }
        UNROLL for (int i = 0; i < STRIP * PAIR; i++) {
            if (first + i % PAIR < width) {
                ((Accumulator *)w[i / PAIR])[first + i % PAIR] +=
                    sum_of_lanes(sums[i / PAIR][i % PAIR]);
            }
        }
    }
}

// Widens `rows` numbers, and zeros after them up to `length`, into vectors that lie `step` apart
// in pairs.
ROUTINE void pack_column(GLOBAL const Stored *from, int rows, int length, Vector *to, int step) {
    ROLLED for (int row = 0; row < length; row += THREAD_ROWS, to += step) {
        UNROLL for (int i = 0; i < PAIR; i++) {
            to[i] = load_vector(from + row + i * WIDTH, rows - row - i * WIDTH);
        }
    }
}

ROUTINE void subtract_ragged(GLOBAL Stored *c, int count, Vector sum) {
    store(stored_of(floats_of(load_vector(c, count)) - floats_of(sum)), c, count, false);
}

// C -= V W, for a strip of C and the packed rows of V.
ROUTINE void subtract_product(const Vector *v, int width, const SmallColumn *w, GLOBAL Stored *c,
                              Index stride, int rows, int columns) {
    for (int row = 0; row < rows; row += THREAD_ROWS) {
        Vector sums[STRIP][PAIR];
        UNROLL for (int i = 0; i < STRIP * PAIR; i++) {
            sums[i / PAIR][i % PAIR] = 0;
        }
        _Pragma("unroll 2") for (int term = 0; term < width; term++, v += PAIR) {
            UNROLL for (int i = 0; i < STRIP * PAIR; i++) {
                const Vector weight = broadcast(((const Accumulator *)w[i / PAIR])[term]);
                sums[i / PAIR][i % PAIR] =
                    multiply_add(v[i % PAIR], weight, sums[i / PAIR][i % PAIR]);
            }
        }
        if (row + THREAD_ROWS <= rows && columns == STRIP) {
            UNROLL for (int i = 0; i < STRIP * PAIR; i++) {
                GLOBAL Stored *to = c + i / PAIR * stride + row + i % PAIR * WIDTH;
                const Floats before = floats_of(load_vector(to, WIDTH));
                store_unaligned(stored_of(before - floats_of(sums[i / PAIR][i % PAIR])), to);
            }
            continue;
        }
        Vector kept[STRIP * PAIR];
        UNROLL for (int i = 0; i < STRIP * PAIR; i++) {
            kept[i] = sums[i / PAIR][i % PAIR];
        }
        ROLLED for (int i = 0; i < columns * PAIR; i++) {
            const int first = row + i % PAIR * WIDTH;
            subtract_ragged(c + i / PAIR * stride + first, rows - first, kept[i]);
        }
    }
}

// V and T are both in `reflectors`.
KERNEL reflect(GLOBAL const Stored *reflectors, GLOBAL Stored *c, const ReflectArguments p,
               const unsigned int first_group) {
    PackedStrip strip;
    SmallColumn w[TILE_COLUMNS];
    Vector packed_v[PACKED_ROWS * TILE_ROWS / WIDTH];
    const Index left = (Index)(first_group + group_index()) * p.group_columns;
    const int columns = items_left(left, p.columns, p.group_columns);
    const int vectors = (p.width + WIDTH - 1) / WIDTH;
    GLOBAL const Stored *v = reflectors + p.v_offset;
    c += p.c_offset + left * p.c_stride;

    ROLLED for (int i = 0; i < p.group_columns * vectors; i++) {
        w[i / vectors][i % vectors] = 0;
    }
    for (Index top = 0; top < p.rows; top += TILE_DEPTH) {
        const int rows = items_left(top, p.rows, TILE_DEPTH);
        for (int s = 0; s < columns; s += STRIP) {
            ROLLED for (int j = 0; j < STRIP; j++) {
                pack_column(c + top + (s + j) * p.c_stride, s + j < columns ? rows : 0, rows,
                            strip[j], PAIR);
            }
            add_inner_products(v + top, p.v_stride, p.width, rows, strip, w + s);
        }
    }

    for (int s = 0; s < columns; s += STRIP) {
        ROLLED for (int i = 0; i < STRIP * vectors; i++) {
            strip[i % STRIP][i / STRIP] = rounded(w[s + i % STRIP][i / STRIP]);
            w[s + i % STRIP][i / STRIP] = 0;
        }
        add_inner_products(reflectors + p.t_offset, p.t_stride, p.width, p.width, strip, w + s);
        ROLLED for (int i = 0; i < STRIP * vectors; i++) {
            w[s + i % STRIP][i / STRIP] = rounded(w[s + i % STRIP][i / STRIP]);
        }
    }

    for (Index top = 0; top < p.rows; top += PACKED_ROWS) {
        const int rows = items_left(top, p.rows, PACKED_ROWS);
        for (int i = 0; i < p.width; i++) {
            pack_column(v + top + i * p.v_stride, rows, rows, packed_v + i * PAIR, p.width * PAIR);
        }
        for (int s = 0; s < columns; s += STRIP) {
            subtract_product(packed_v, p.width, w + s, c + top + s * p.c_stride, p.c_stride, rows,
                             min(columns - s, STRIP));
        }
    }
}
