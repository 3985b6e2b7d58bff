// Convolution straight from the image, with no local memory. It suits depthwise layers, where
// threads have nothing to share, and filters small enough for constant memory.
//
// A thread computes THREAD_ROWS filters at THREAD_COLUMNS pixels. A holds the filters as
// [term][filter], padded to whole threads. Sums run in the same order as in the tile loop.

#if CONSTANT_FILTER
#define FILTER_SPACE CONSTANT
#else
#define FILTER_SPACE GLOBAL
#endif

#define ROW_THREADS (TILE_ROWS / THREAD_ROWS)
#define COLUMN_THREADS (TILE_COLUMNS / THREAD_COLUMNS)
#define ROW_VECTORS (THREAD_ROWS / WIDTH)

// What one thread sums.
typedef struct {
    FILTER_SPACE const Stored *weights;
    GLOBAL const Stored *image;
    Window windows[THREAD_COLUMNS];
    int filters; // that exist, from its first on
} Operands;

// Ragged channels are compiled apart, so that the usual case does not pay for them.
FUNCTION void add_term(const ProductArguments *p, const Operands *operands, Index term, Tap tap,
                       bool is_ragged, Vector *acc) {
    const int filters = is_ragged ? operands->filters : THREAD_ROWS;
    const bool aligned = !is_ragged;
    Vector rows[ROW_VECTORS];
    UNROLL for (int i = 0; i < ROW_VECTORS; i++) {
        rows[i] = vector_of(((FILTER_SPACE const StoredVector *)(operands->weights + term))[i]);
    }
    GLOBAL const Stored *image = operands->image + tap_offset(p, tap);
    UNROLL for (int j = 0; j < THREAD_COLUMNS; j++) {
        GLOBAL const Stored *from = image + operands->windows[j].offset;
        if (tap_is_inside(p, operands->windows[j], tap)) {
            UNROLL for (int i = 0; i < ROW_VECTORS; i++) {
                const Vector values =
                    DEPTHWISE ? vector_of(load(from + i * WIDTH, filters - i * WIDTH, aligned))
                              : broadcast(accumulator_of(*from));
                acc[j * ROW_VECTORS + i] = multiply_add(rows[i], values, acc[j * ROW_VECTORS + i]);
            }
        }
    }
}

FUNCTION void sum_terms(const ProductArguments *p, const Operands *operands, bool is_ragged,
                        Vector *acc) {
    const int channels = DEPTHWISE ? 1 : p->group_channels;
    UNROLL for (int i = 0; i < THREAD_COLUMNS * ROW_VECTORS; i++) {
        acc[i] = broadcast_float(0);
    }
    Tap tap;
    Index term = 0;
    for (tap.r = 0; tap.r < p->filter_height; tap.r++) {
        for (tap.s = 0; tap.s < p->filter_width; tap.s++) {
            for (tap.channel = 0; tap.channel < channels; tap.channel++, term += p->a_stride) {
                add_term(p, operands, term, tap, is_ragged, acc);
            }
        }
    }
}

KERNEL direct(PRODUCT_PARAMETERS(FILTER_SPACE)) {
    const GroupTile tile = group_tile(&p, first_group + group_index());
    const int row = thread_index() % ROW_THREADS * THREAD_ROWS;
    const int column = thread_index() / ROW_THREADS;
    if (row >= tile.rows || column >= tile.columns) {
        return;
    }
    const int filter = (int)tile.row + row;
    Operands operands;
    UNROLL for (int j = 0; j < THREAD_COLUMNS; j++) {
        operands.windows[j] = window_of(&p, tile.column + column + j * COLUMN_THREADS);
    }
    operands.weights = a + p.a_offset + filter;
    operands.image =
        b + p.b_offset + (DEPTHWISE ? filter : filter / p.group_filters * p.group_channels);
    operands.filters = tile.rows - row;
    Vector acc[THREAD_COLUMNS * ROW_VECTORS];
    if (DEPTHWISE && (operands.filters < THREAD_ROWS || !p.b_aligned)) {
        sum_terms(&p, &operands, true, acc);
    } else {
        sum_terms(&p, &operands, false, acc);
    }
    UNROLL for (int i = 0; i < THREAD_COLUMNS * ROW_VECTORS; i++) {
        store_accumulators(&p, c, &tile, row + i % ROW_VECTORS * WIDTH,
                           column + i / ROW_VECTORS * COLUMN_THREADS, acc[i]);
    }
}
