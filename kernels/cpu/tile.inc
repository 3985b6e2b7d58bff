// The tile loop: a tile of C stays in registers, and each term adds a few vectors of A times a few
// broadcast elements of B.

// Whether a packed A is worth an instruction for each line, where the processor could follow it.
#ifndef FETCHES_PACKED_A
#define FETCHES_PACKED_A true
#endif
// Whether full tiles take ROUND terms at a time.
#ifndef TAKES_ROUNDS
#define TAKES_ROUNDS true
#endif
// Whether part of a vector of the working format is stored as quickly as a whole one.
#ifndef HAS_MASKS
#define HAS_MASKS false
#endif

enum {
    ROUND = 4, // terms
    // The next tile below the widest.
    MIDDLE_COLUMNS = TILE_COLUMNS > 8 ? 8 : TILE_COLUMNS,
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

// A band's part of a matrix whose rows are adjacent.
typedef struct {
    char *top;
    size_t stride_bytes;
} Columns;

// A row of tiles across a strip. What each tile would have to work out is here already.
typedef struct {
    const Strip *strip;
    size_t row;
    Format a_format;
    const char *a;
    size_t a_step_bytes, a_lead_bytes;
    Real *copy;
    size_t leg; // terms between pauses for the walk
    Walk walk;

    bool direct, scales; // tiles go from the registers to C; alpha is not 1
    Columns c;
    Columns addend; // the earlier sums, or else C where the tiles add it themselves
    float addend_factor;
    size_t last_lanes; // of a ragged tile that goes to C through a mask; otherwise 0
} Band;

typedef struct {
    const char *a;
    Real *copy;
    const Real *b[SCATTERED_COLUMNS];
    size_t term; // along scattered columns
    size_t a_step_bytes, a_lead_bytes, b_stride_bytes, b_step;
} Cursor;

_Static_assert(TILE_COLUMNS <= SCATTERED_COLUMNS * COLUMNS_PER_POINTER, "a cursor holds a tile");

typedef Vector TileSums[TILE_COLUMNS][TALLEST];

// Hides a pointer's history. Otherwise the compiler keeps one for each column, and runs out.
#define KEEP_AS_IT_IS(pointer) __asm__("" : "+r"(pointer))

// Otherwise gcc lets a sum take the register of a factor that is done with, and ends up spilling.
#if defined(__AVX__) && !defined(__clang__)
#define STILL_NEEDED(vector) __asm__ volatile("" : : "v"(vector))
#else
#define STILL_NEEDED(vector) (void)(vector)
#endif

// What is done between two moves of the pointers.
typedef struct {
    size_t terms; // more than one only where they follow one another in both operands
    bool fetches; // ahead in A
} Round;

SPECIALISED Vector vector_of_a(TileKind kind, Round round, const Cursor *at, size_t term,
                               size_t vector) {
    const size_t index = (term * kind.vectors + vector) * LANES;
    const size_t offset = index * format_bytes(kind.a_format);
    if (offset % CACHE_LINE == 0 && round.fetches) {
        fetch(at->a, (round.terms > 1 ? LEAD_BYTES : at->a_lead_bytes) + offset);
    }
    const Vector a = vector_load(at->a, kind.a_format, index);
    if (kind.copies) {
        vector_store(at->copy, WORKING, index, a);
    }
    return a;
}

SPECIALISED Vector element_of_b(TileKind kind, Cursor *at, size_t term, size_t column) {
    if (kind.scattered) {
        KEEP_AS_IT_IS(at->term);
        return vector_factor(kind.sums, &at->b[column][at->term + term]);
    }
    if (column % COLUMNS_PER_POINTER != 0) {
        KEEP_AS_IT_IS(at->b_stride_bytes);
    }
    const char *group = (const char *)(at->b[column / COLUMNS_PER_POINTER] + term);
    return vector_factor(kind.sums,
                         (const Real *)(group + column % COLUMNS_PER_POINTER * at->b_stride_bytes));
}

// The operand with fewer vectors waits in registers while the other passes.
SPECIALISED void add_term(TileKind kind, Round round, Cursor *at, size_t term, TileSums sums) {
    const bool tall = kind.vectors > kind.columns;
    const size_t fewer = min_size(kind.vectors, kind.columns);
    const size_t more = max_size(kind.vectors, kind.columns);
    Vector held[TALLEST];
    UNROLLED for (size_t i = 0; i < fewer; i++) {
        held[i] = tall ? element_of_b(kind, at, term, i) : vector_of_a(kind, round, at, term, i);
    }
    UNROLLED for (size_t o = 0; o < more; o++) {
        const Vector passing =
            tall ? vector_of_a(kind, round, at, term, o) : element_of_b(kind, at, term, o);
        UNROLLED for (size_t i = 0; i < fewer; i++) {
            Vector *sum = tall ? &sums[i][o] : &sums[o][i];
            *sum = vector_multiply_add_by(kind.sums, tall ? passing : held[i],
                                          tall ? held[i] : passing, *sum);
        }
        if (round.terms > 1) {
            STILL_NEEDED(passing);
        }
    }
    UNROLLED for (size_t i = 0; i < fewer; i++) {
        if (round.terms > 1) {
            STILL_NEEDED(held[i]);
        }
    }
}

SPECIALISED void add_round(TileKind kind, Round round, Cursor *at, TileSums sums) {
    const size_t terms = round.terms;
    UNROLLED for (size_t term = 0; term < terms; term++) {
        add_term(kind, round, at, term, sums);
    }
    at->a += terms > 1 ? terms * kind.vectors * sizeof(Vector) : at->a_step_bytes;
    KEEP_AS_IT_IS(at->a);
    at->copy += kind.copies ? terms * TILE_ROWS : 0;
    if (kind.scattered) {
        at->term += terms;
        KEEP_AS_IT_IS(at->term);
        return;
    }
    UNROLLED for (size_t j = 0; j < kind.columns; j += COLUMNS_PER_POINTER) {
        at->b[j / COLUMNS_PER_POINTER] += terms > 1 ? terms : at->b_step;
        KEEP_AS_IT_IS(at->b[j / COLUMNS_PER_POINTER]);
    }
}

// The tiles that do most of the work take several terms to a round. With its other hardware thread
// busy, a core has no slots to spare for moving pointers.
SPECIALISED void add_terms(TileKind kind, Cursor *at, size_t count, TileSums sums) {
    const bool large = kind.scattered
                           ? kind.vectors * kind.columns == TILE_VECTORS * TILE_COLUMNS &&
                                 kind.columns >= FULL_SPEED_COLUMNS
                           : kind.vectors == TILE_VECTORS && kind.columns >= MIDDLE_COLUMNS;
    const bool full = large && is_working(kind.sums) && is_working(kind.a_format) && !kind.copies;
    if (TAKES_ROUNDS && full && at->a_step_bytes == kind.vectors * sizeof(Vector) &&
        (kind.scattered || at->b_step == 1)) {
        for (size_t rounds = count / ROUND; rounds > 0; rounds--) {
            add_round(kind, (Round){ROUND, FETCHES_PACKED_A}, at, sums);
        }
        count %= ROUND;
    }
    // A tall tile is limited by its loads, so it does not even go through the motions of fetching.
    if (kind.vectors > kind.columns && kind.vectors > TILE_VECTORS && !kind.scattered &&
        at->a_lead_bytes == 0) {
        for (; count > 0; count--) {
            add_round(kind, (Round){1, false}, at, sums);
        }
    }
    for (; count > 0; count--) {
        add_round(kind, (Round){1, true}, at, sums);
    }
}

typedef enum {
    VISIT_FETCH,
    VISIT_LOAD,
    VISIT_ADD,
    VISIT_SCALE,
    VISIT_STORE
} Visit;

// Goes over the tile that starts at `first`.
SPECIALISED void visit(TileKind kind, Visit what, Format format, Columns place, size_t first,
                       float factor, TileSums sums) {
    char *column = place.top + first * place.stride_bytes;
    UNROLLED for (size_t j = 0; j < kind.columns; j++) {
        KEEP_AS_IT_IS(column);
        UNROLLED for (size_t v = 0; v < kind.vectors; v++) {
            if (what == VISIT_STORE) {
                vector_store(column, format, v * LANES, sums[j][v]);
            } else if (what == VISIT_LOAD) {
                sums[j][v] = vector_load(column, format, v * LANES);
            } else if (what == VISIT_ADD) {
                sums[j][v] = vector_fma(vector_load(column, format, v * LANES),
                                        vector_broadcast(factor), sums[j][v]);
            } else if (what == VISIT_SCALE) {
                sums[j][v] *= vector_broadcast(factor);
            } else if (v * sizeof(Vector) % CACHE_LINE == 0) {
                fetch(column, v * sizeof(Vector));
            }
        }
        if (what == VISIT_FETCH) {
            fetch(column, kind.vectors * sizeof(Vector) - 1);
        }
        column += place.stride_bytes;
    }
}

// Stores a tile whose last vector is not full.
SPECIALISED void store_ragged(TileKind kind, const Band *band, size_t first, TileSums sums) {
    char *column = band->c.top + first * band->c.stride_bytes;
    const size_t last = kind.vectors - 1;
    const size_t lanes = band->last_lanes, stride_bytes = band->c.stride_bytes;
    UNROLLED for (size_t j = 0; j < kind.columns; j++) {
        KEEP_AS_IT_IS(column);
        UNROLLED for (size_t v = 0; v < last; v++) {
            vector_store(column, WORKING, v * LANES, sums[j][v]);
        }
        vector_store_first(place_at(column, WORKING, last * LANES), sums[j][last], lanes);
        column += stride_bytes;
    }
}

// Half sums go on from the earlier ones. Others add them at the end, when they have arrived.
SPECIALISED void start_tile(TileKind kind, const Band *band, size_t column, TileSums sums) {
    UNROLLED for (size_t j = 0; j < kind.columns; j++) {
        UNROLLED for (size_t v = 0; v < kind.vectors; v++) {
            sums[j][v] = vector_zero();
        }
    }
    if (kind.sums == FORMAT_FP16 && band->addend.top) {
        visit(kind, VISIT_LOAD, WORKING, band->addend, column, 1, sums);
    }
    if (kind.vectors <= TILE_VECTORS && band->strip->fetches_c) {
        visit(kind, VISIT_FETCH, WORKING, band->c, column, 1, sums);
    }
}

APART void store_aside(const Band *band, size_t column, const Vector *sums, size_t height,
                       size_t columns) {
    Target to = band->strip->c;
    to.data = band->c.top + column * band->c.stride_bytes;
    store((Lines){sums, WORKING, height}, min_size(height, band->strip->rows - band->row), columns,
          &to);
}

// Common tiles go from the registers to C. The others are put aside, and `store` finishes them.
SPECIALISED void finish_tile(TileKind kind, const Band *band, size_t column, TileSums sums) {
    const Target *c = &band->strip->c;
    const size_t height = kind.vectors * LANES;
    const bool direct = is_working(kind.sums) && band->direct;
    if (direct && band->scales) {
        visit(kind, VISIT_SCALE, WORKING, band->c, 0, c->alpha, sums);
    }
    if (kind.sums == FORMAT_FP32 && band->addend.top) {
        visit(kind, VISIT_ADD, WORKING, band->addend, column, band->addend_factor, sums);
    }
    if (__builtin_expect(direct && is_working(c->format), 1)) {
        visit(kind, VISIT_STORE, WORKING, band->c, column, 1, sums);
    } else if (direct) {
        visit(kind, VISIT_STORE, FORMAT_FP16, band->c, column, 1, sums);
    } else if (HAS_MASKS && is_working(kind.sums) && kind.vectors <= TILE_VECTORS &&
               band->last_lanes > 0) {
        store_ragged(kind, band, column, sums);
    } else {
        Vector aside[TILE_COLUMNS * TILE_VECTORS];
        const Columns place = {(char *)aside, height * sizeof(Real)};
        visit(kind, VISIT_STORE, WORKING, place, 0, 1, sums);
        store_aside(band, column, aside, height, kind.columns);
    }
}

// A sanitizer keeps the tile in memory anyway, and is slow to compile each kind.
#ifdef __SANITIZE_ADDRESS__
#define FOR_EACH_KIND APART
#else
#define FOR_EACH_KIND SPECIALISED
#endif

FOR_EACH_KIND void multiply_tile(TileKind kind, Band *band, size_t column) {
    const Strip *strip = band->strip;
    Cursor at = {.a = band->a,
                 .copy = band->copy,
                 .a_step_bytes = band->a_step_bytes,
                 .a_lead_bytes = band->a_lead_bytes,
                 .b_stride_bytes = strip->b_stride * sizeof(Real),
                 .b_step = strip->b_step};
    UNROLLED for (size_t j = 0; j < kind.columns; j += COLUMNS_PER_POINTER) {
        at.b[j / COLUMNS_PER_POINTER] = (const Real *)strip->b + (column + j) * strip->b_stride;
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
