// Covers a strip with tiles, none of which reaches past the last column.

enum {
    SHORTEST_LEG = 16,
    LINES_AT_ONCE = 6,
    NARROW_COLUMNS = 6, // up to here there is a tile of every width
    TALL = 4,           // vectors in a tile of few columns
    TALL_COLUMNS = TILE_VECTORS * TILE_COLUMNS / TALL
};

// The widest tile that takes all the columns that are left, or else leaves enough for full speed.
SPECIALISED size_t next_width(size_t left) {
    if (left >= TILE_COLUMNS + FULL_SPEED_COLUMNS || left == TILE_COLUMNS) {
        return TILE_COLUMNS;
    }
    if (left <= NARROW_COLUMNS || left == MIDDLE_COLUMNS) {
        return left;
    }
    if (left >= MIDDLE_COLUMNS + FULL_SPEED_COLUMNS) {
        return MIDDLE_COLUMNS;
    }
    return min_size(max_size(left - FULL_SPEED_COLUMNS, FULL_SPEED_COLUMNS), NARROW_COLUMNS);
}

// The emulation's steps are slow to compile, and few sums keep it busy.
SPECIALISED size_t next_emulated_width(size_t left) {
    return left >= NARROW_COLUMNS ? NARROW_COLUMNS : min_size(left, 2);
}

SPECIALISED void start_band(Band *band, Format sums, const char *a) {
    const Strip *strip = band->strip;
    const Target *c = &strip->c;
    const size_t rows = strip->rows - band->row;
    const bool adds = c->beta != 0;
    const Real *earlier = strip->earlier.data;
    band->a = a;
    band->c.top = place_at(c->data, c->format, band->row * c->row_step);
    // Half sums are scaled in fp32, which is left to `store`.
    band->direct = is_working(sums) && (sums == FORMAT_FP32 || (!adds && !band->scales)) &&
                   c->row_step == 1 && (rows >= TILE_ROWS || rows == LANES) &&
                   (earlier ? !adds && !band->scales : !adds || is_working(c->format));
    const bool plain = !adds && !band->scales && c->row_step == 1 && is_working(c->format);
    band->last_lanes = HAS_MASKS && plain ? rows % LANES : 0;
    if (earlier) {
        band->addend =
            (Columns){(char *)(earlier + band->row), strip->earlier.stride * sizeof(Real)};
        band->addend_factor = 1;
    } else {
        band->addend = (Columns){adds && band->direct ? band->c.top : NULL, band->c.stride_bytes};
        band->addend_factor = c->beta;
    }
}

SPECIALISED void multiply_across(Format a_format, Format sums, size_t vectors, Band *band,
                                 size_t column) {
    const size_t columns = band->strip->columns;
    const bool every_width = is_working(sums);
    for (size_t width = 0; column < columns; column += width) {
        width = every_width ? next_width(columns - column) : next_emulated_width(columns - column);
        if (every_width && __builtin_expect(width == TILE_COLUMNS, 1)) {
            multiply_tile((TileKind){a_format, sums, vectors, TILE_COLUMNS, false, false}, band,
                          column);
        } else if (every_width && width == MIDDLE_COLUMNS) {
            multiply_tile((TileKind){a_format, sums, vectors, MIDDLE_COLUMNS, false, false}, band,
                          column);
        } else if (width == NARROW_COLUMNS) {
            multiply_tile((TileKind){a_format, sums, vectors, NARROW_COLUMNS, false, false}, band,
                          column);
        } else if (every_width && width == 5) {
            multiply_tile((TileKind){a_format, sums, vectors, 5, false, false}, band, column);
        } else if (every_width && width == 4) {
            multiply_tile((TileKind){a_format, sums, vectors, 4, false, false}, band, column);
        } else if (every_width && width == 3) {
            multiply_tile((TileKind){a_format, sums, vectors, 3, false, false}, band, column);
        } else if (width == 2) {
            multiply_tile((TileKind){a_format, sums, vectors, 2, false, false}, band, column);
        } else {
            multiply_tile((TileKind){a_format, sums, vectors, 1, false, false}, band, column);
        }
    }
}

SPECIALISED void multiply_band(Format a_format, Format sums, Band *band, size_t column) {
    if (band->strip->rows - band->row > LANES) {
        multiply_across(a_format, sums, TILE_VECTORS, band, column);
    } else {
        multiply_across(a_format, sums, 1, band, column);
    }
}

SPECIALISED void multiply_down(TileKind kind, Band *band) {
    const size_t height = kind.vectors * LANES;
    const Strip *strip = band->strip;
    const size_t c_bytes = height * strip->c.row_step * format_bytes(strip->c.format);
    size_t tiles = (strip->rows - band->row) / height;
    if (tiles > 0) {
        start_band(band, kind.sums, element_at(strip->a.data, kind.a_format, band->row));
    }
    for (; tiles > 0; tiles--) {
        multiply_tile(kind, band, 0);
        band->row += height;
        if (tiles > 1) {
            band->a += height * format_bytes(kind.a_format);
            band->c.top += c_bytes;
            band->addend.top = band->addend.top ? band->addend.top + height * sizeof(Real) : NULL;
        }
    }
}

// The emulation has tall tiles for a single column only.
SPECIALISED size_t most_tall_columns(Format sums) {
    return is_working(sums) ? TALL_COLUMNS : 1;
}

// A tall tile needs rows that follow one another, as in a matrix that is read where it lies.
SPECIALISED bool suits_tall_tiles(Format sums, const Strip *strip) {
    return strip->columns <= most_tall_columns(sums) && strip->a.tile_step == TILE_ROWS &&
           !strip->copy.wanted;
}

SPECIALISED size_t tallest_rows(Format sums, size_t columns) {
    return (is_working(sums) && columns == 1 ? TALLEST : TALL) * (size_t)LANES;
}

SPECIALISED void multiply_down_if(size_t columns, Format a_format, Format sums, Band *band) {
    if (columns <= most_tall_columns(sums) && columns == band->strip->columns) {
        multiply_down((TileKind){a_format, sums, TALL, columns, false, false}, band);
    }
}

_Static_assert(TALL_COLUMNS <= 6, "multiply_tall lists every width");

// As many of the rows of a plain matrix as tall tiles can take.
SPECIALISED void multiply_tall(Format a_format, Format sums, Band *band) {
    if (is_working(sums) && band->strip->columns == 1) {
        multiply_down((TileKind){a_format, sums, TALLEST, 1, false, false}, band);
    }
    multiply_down_if(1, a_format, sums, band);
    multiply_down_if(2, a_format, sums, band);
    multiply_down_if(3, a_format, sums, band);
    multiply_down_if(4, a_format, sums, band);
    multiply_down_if(5, a_format, sums, band);
    multiply_down_if(6, a_format, sums, band);
}

SPECIALISED void read_in_place(Band *band) {
    const Strip *strip = band->strip;
    band->a_format = strip->a.format;
    band->a_step_bytes = strip->a.step * format_bytes(strip->a.format);
    band->a_lead_bytes = strip->a.step == TILE_ROWS ? LEAD_BYTES : strip->a_lead_bytes;
}

SPECIALISED void read_copy(Band *band) {
    band->a = (const char *)band->copy;
    band->a_format = WORKING;
    band->a_step_bytes = TILE_ROWS * sizeof(Real);
    band->a_lead_bytes = LEAD_BYTES;
}

SPECIALISED bool tile_can_copy(Format sums, size_t height, size_t columns) {
    return is_working(sums) && height >= TILE_ROWS && columns >= TILE_COLUMNS;
}

// Where it can, the first tile makes the copy as it goes. Returns the columns that are done.
SPECIALISED size_t copy_band(Format a_format, Format sums, Band *band) {
    const Strip *strip = band->strip;
    const size_t height = min_size(TILE_ROWS, strip->rows - band->row);
    if (tile_can_copy(sums, height, strip->columns)) {
        multiply_tile((TileKind){a_format, sums, TILE_VECTORS, TILE_COLUMNS, true, false}, band, 0);
        return TILE_COLUMNS;
    }
    widen((Lines){band->a, a_format, strip->a.step}, strip->depth, height, band->copy, TILE_ROWS);
    return 0;
}

// In one function, each of these would pay for the others' set-up.
APART void multiply_working(Band *band, size_t column) {
    multiply_band(WORKING, WORKING, band, column);
}

APART void multiply_halves(Band *band, size_t column) {
    multiply_band(FORMAT_FP16, WORKING, band, column);
}

// Beside the emulation, a branch on A's format costs nothing.
APART void multiply_emulated(Band *band, size_t column) {
    multiply_band(band->a_format, FORMAT_FP16, band, column);
}

APART void multiply_tall_tiles(Format sums, Band *band) {
    if (!is_working(sums)) {
        multiply_tall(band->a_format, FORMAT_FP16, band);
    } else if (is_working(band->a_format)) {
        multiply_tall(WORKING, WORKING, band);
    } else {
        multiply_tall(FORMAT_FP16, WORKING, band);
    }
}

APART size_t copy_and_multiply(Format sums, Band *band) {
    if (!is_working(sums)) {
        return copy_band(band->a_format, FORMAT_FP16, band);
    }
    return is_working(band->a_format) ? copy_band(WORKING, WORKING, band)
                                      : copy_band(FORMAT_FP16, WORKING, band);
}

// Pauses are as rare as they can be without fetching many lines at once.
SPECIALISED void set_pauses(Band *band, size_t height) {
    const Strip *strip = band->strip;
    band->walk.pace = 0;
    band->leg = strip->depth;
    if (strip->next[0].runs > 0 || strip->next[1].runs > 0) {
        const size_t tiles =
            divide_up(strip->rows, height) * divide_up(strip->columns, TILE_COLUMNS);
        const size_t lines = lines_in(&strip->next[0]) + lines_in(&strip->next[1]);
        size_t leg = SHORTEST_LEG;
        while (2 * leg <= strip->depth && 2 * leg * lines <= LINES_AT_ONCE * tiles * strip->depth) {
            leg *= 2;
        }
        band->leg = leg;
        start_walk(&band->walk, strip->next, NEXT_REGIONS, tiles * divide_up(strip->depth, leg));
    }
}

SPECIALISED void multiply_strip(Format sums, const Strip *strip) {
    const Tiles *a = &strip->a;
    Band band;
    band.strip = strip;
    band.row = 0;
    band.copy = NULL;
    band.scales = strip->c.alpha != 1;
    band.c.stride_bytes = strip->c.column_step * format_bytes(strip->c.format);
    const bool tall = suits_tall_tiles(sums, strip);
    set_pauses(&band, tall ? tallest_rows(sums, strip->columns) : TILE_ROWS);
    read_in_place(&band);
    if (tall) {
        multiply_tall_tiles(sums, &band);
    }
    for (; band.row < strip->rows; band.row += TILE_ROWS) {
        const size_t tile = band.row / TILE_ROWS;
        const bool ragged = min_size(TILE_ROWS, strip->rows - band.row) % LANES != 0;
        start_band(&band, sums, element_at(a->data, a->format, tile * a->tile_step));
        const bool copies = strip->copy.wanted || (ragged && strip->copy.data);
        size_t done = 0;
        if (copies) {
            band.copy = (Real *)strip->copy.data + tile * strip->copy.tile_step;
            done = copy_and_multiply(sums, &band);
            read_copy(&band);
        }
        if (!is_working(sums)) {
            multiply_emulated(&band, done);
        } else if (is_working(band.a_format)) {
            multiply_working(&band, done);
        } else {
            multiply_halves(&band, done);
        }
        if (copies) {
            read_in_place(&band);
        }
    }
}

static TileSize first_tile(Format sums, const Strip *strip) {
    const size_t rows = strip->rows, columns = strip->columns;
    const size_t tall = TALL * (size_t)LANES, tallest = tallest_rows(sums, columns);
    if (suits_tall_tiles(sums, strip) && rows >= tall) {
        return (TileSize){rows >= tallest ? tallest : tall, columns};
    }
    if (strip->copy.wanted && tile_can_copy(sums, rows, columns)) {
        return (TileSize){TILE_ROWS, TILE_COLUMNS};
    }
    return (TileSize){rows > LANES ? TILE_ROWS : LANES,
                      is_working(sums) ? next_width(columns) : next_emulated_width(columns)};
}

static void multiply_native(const Strip *strip) {
    multiply_strip(WORKING, strip);
}

static inline void multiply_emulating(const Strip *strip) {
    multiply_strip(FORMAT_FP16, strip);
}
