// The tile loop: a tile of C stays in registers, and each term adds a few vectors of A times a few
// broadcast elements of B.

enum {
    TALLEST = 8,            // vectors, for a single column
    COLUMNS_PER_POINTER = 3 // x86 can address p, p + s and p + 2s
};

// Constant wherever the loop is compiled.
typedef struct {
    Format a_format, sums;
    size_t vectors, columns;
    bool copies;    // leaves A, as it passes, in the band's copy
    bool scattered; // each column of B has a pointer of its own
} TileKind;

// A row of tiles across a strip.
typedef struct {
    const Strip *strip;
    size_t row;
    Lines a; // a line for each term
    size_t a_lead_bytes;
    float *copy;
    size_t leg; // terms between pauses for the walk
    Walk walk;
    bool direct; // whole tiles can be stored from the registers
} Band;

typedef struct {
    const char *a;
    float *copy;
    const float *b[SCATTERED_COLUMNS];
    size_t term; // along scattered columns
    size_t a_step_bytes, a_lead_bytes, b_stride, b_step;
} Cursor;

_Static_assert(TILE_COLUMNS <= SCATTERED_COLUMNS * COLUMNS_PER_POINTER, "a cursor holds a tile");

typedef Vector TileSums[TILE_COLUMNS][TALLEST];

// Hides a pointer's history. Otherwise the compiler keeps one for each column, and runs out.
#define KEEP_AS_IT_IS(pointer) __asm__("" : "+r"(pointer))

SPECIALISED Vector next_of_a(TileKind kind, const Cursor *at, size_t vector) {
    const size_t offset = vector * LANES * format_bytes(kind.a_format);
    if (offset % CACHE_LINE == 0) {
        fetch(at->a, at->a_lead_bytes + offset);
    }
    const Vector a = vector_load(at->a, kind.a_format, vector * LANES);
    if (kind.copies) {
        vector_store(at->copy, FORMAT_FP32, vector * LANES, a);
    }
    return a;
}

SPECIALISED Vector next_of_b(TileKind kind, const Cursor *at, size_t column) {
    if (kind.scattered) {
        return vector_broadcast(at->b[column][at->term]);
    }
    const float *group = at->b[column / COLUMNS_PER_POINTER];
    return vector_broadcast(group[column % COLUMNS_PER_POINTER * at->b_stride]);
}

// The operand with fewer vectors waits in registers while the other passes.
SPECIALISED void add_term(TileKind kind, Cursor *at, TileSums sums) {
    const bool tall = kind.vectors > kind.columns;
    const size_t fewer = min_size(kind.vectors, kind.columns);
    const size_t more = max_size(kind.vectors, kind.columns);
    Vector held[TALLEST];
    UNROLLED for (size_t i = 0; i < fewer; i++) {
        held[i] = tall ? next_of_b(kind, at, i) : next_of_a(kind, at, i);
    }
    UNROLLED for (size_t o = 0; o < more; o++) {
        const Vector passing = tall ? next_of_a(kind, at, o) : next_of_b(kind, at, o);
        UNROLLED for (size_t i = 0; i < fewer; i++) {
            Vector *sum = tall ? &sums[i][o] : &sums[o][i];
            *sum = vector_multiply_add(kind.sums, held[i], passing, *sum);
        }
    }
    at->a += at->a_step_bytes;
    KEEP_AS_IT_IS(at->a);
    at->copy += kind.copies ? TILE_ROWS : 0;
    if (kind.scattered) {
        at->term++;
        KEEP_AS_IT_IS(at->term);
        return;
    }
    UNROLLED for (size_t j = 0; j < kind.columns; j += COLUMNS_PER_POINTER) {
        at->b[j / COLUMNS_PER_POINTER] += at->b_step;
        KEEP_AS_IT_IS(at->b[j / COLUMNS_PER_POINTER]);
    }
}

// At least one, and one to a round: unrolled, they tempt gcc into shuffling registers and spilling.
SPECIALISED void add_terms(TileKind kind, Cursor *at, size_t count, TileSums sums) {
    do {
        add_term(kind, at, sums);
    } while (--count > 0);
}

typedef enum {
    VISIT_FETCH,
    VISIT_LOAD,
    VISIT_ADD,
    VISIT_SCALE,
    VISIT_STORE
} Visit;

// Goes over a tile's place in a matrix whose rows are adjacent.
SPECIALISED void visit(TileKind kind, Visit what, Lines place, float scale, TileSums sums) {
    const size_t bytes = format_bytes(place.format);
    char *column = (char *)place.data;
    UNROLLED for (size_t j = 0; j < kind.columns; j++) {
        KEEP_AS_IT_IS(column);
        UNROLLED for (size_t v = 0; v < kind.vectors; v++) {
            if (what == VISIT_STORE) {
                vector_store(column, place.format, v * LANES, sums[j][v]);
            } else if (what == VISIT_LOAD) {
                sums[j][v] = vector_load(column, place.format, v * LANES);
            } else if (what == VISIT_ADD) {
                sums[j][v] = vector_fma(vector_load(column, place.format, v * LANES),
                                        vector_broadcast(scale), sums[j][v]);
            } else if (what == VISIT_SCALE) {
                sums[j][v] *= scale;
            } else if (v * sizeof(Vector) % CACHE_LINE == 0) {
                fetch(column, v * LANES * bytes);
            }
        }
        if (what == VISIT_FETCH) {
            fetch(column, kind.vectors * LANES * bytes - 1);
        }
        column += place.stride * bytes;
    }
}

SPECIALISED Lines earlier_sums(const Band *band, size_t column) {
    const Lines all = band->strip->earlier;
    return (Lines){element_at(all.data, FORMAT_FP32, band->row + column * all.stride), FORMAT_FP32,
                   all.stride};
}

SPECIALISED void *corner_of_c(const Band *band, size_t column) {
    const Target *c = &band->strip->c;
    return place_at(c->data, c->format, band->row * c->row_step + column * c->column_step);
}

// Half sums go on from the earlier ones. Others add them at the end, when they have arrived.
SPECIALISED void start_tile(TileKind kind, const Band *band, size_t column, TileSums sums) {
    const Strip *strip = band->strip;
    UNROLLED for (size_t j = 0; j < kind.columns; j++) {
        UNROLLED for (size_t v = 0; v < kind.vectors; v++) {
            sums[j][v] = vector_zero();
        }
    }
    if (kind.sums == FORMAT_FP16 && strip->earlier.data) {
        visit(kind, VISIT_LOAD, earlier_sums(band, column), 1, sums);
    }
    if (kind.vectors <= TILE_VECTORS) {
        const Lines c = {corner_of_c(band, column), strip->c.format, strip->c.column_step};
        visit(kind, VISIT_FETCH, c, 1, sums);
    }
}

APART void store_aside(const Band *band, size_t column, Lines sums, size_t columns) {
    Target to = band->strip->c;
    to.data = corner_of_c(band, column);
    store(sums, min_size(sums.stride, band->strip->rows - band->row), columns, &to);
}

// Common tiles go from the registers to C. The others are put aside, and `store` finishes them.
SPECIALISED void finish_tile(TileKind kind, const Band *band, size_t column, TileSums sums) {
    const Strip *strip = band->strip;
    const Target *c = &strip->c;
    const size_t height = kind.vectors * LANES;
    const bool direct =
        kind.sums == FORMAT_FP32 && band->direct && strip->rows - band->row >= height;
    Vector aside[TILE_COLUMNS * TILE_VECTORS];
    const Lines to = direct ? (Lines){corner_of_c(band, column), FORMAT_FP32, c->column_step}
                            : (Lines){aside, FORMAT_FP32, height};
    if (direct && c->alpha != 1) {
        visit(kind, VISIT_SCALE, to, c->alpha, sums);
    }
    const bool resumes = kind.sums == FORMAT_FP32 && strip->earlier.data;
    if (resumes || (direct && c->beta != 0)) {
        visit(kind, VISIT_ADD, resumes ? earlier_sums(band, column) : to, resumes ? 1 : c->beta,
              sums);
    }
    if (direct && c->format == FORMAT_FP16) {
        visit(kind, VISIT_STORE, (Lines){to.data, FORMAT_FP16, to.stride}, 1, sums);
    } else {
        visit(kind, VISIT_STORE, to, 1, sums);
    }
    if (!direct) {
        store_aside(band, column, to, kind.columns);
    }
}

SPECIALISED bool is_stored_directly(const Strip *strip) {
    const Target *c = &strip->c;
    const bool plain = c->alpha == 1 && c->beta == 0;
    return c->row_step == 1 &&
           (plain || (!strip->earlier.data && (c->format == FORMAT_FP32 || c->beta == 0)));
}

SPECIALISED void multiply_tile(TileKind kind, Band *band, size_t column) {
    const Strip *strip = band->strip;
    Cursor at = {.a = band->a.data,
                 .copy = band->copy,
                 .a_step_bytes = band->a.stride * format_bytes(kind.a_format),
                 .a_lead_bytes = band->a_lead_bytes,
                 .b_stride = strip->b_stride,
                 .b_step = strip->b_step};
    UNROLLED for (size_t j = 0; j < kind.columns; j += COLUMNS_PER_POINTER) {
        at.b[j / COLUMNS_PER_POINTER] = strip->b + (column + j) * strip->b_stride;
    }
    TileSums sums;
    start_tile(kind, band, column, sums);
    size_t left = strip->depth;
    do {
        const size_t terms = min_size(band->leg, left);
        left -= terms;
        walk_on(&band->walk);
        add_terms(kind, &at, terms, sums);
    } while (left > 0);
    finish_tile(kind, band, column, sums);
}
