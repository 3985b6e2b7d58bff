// Into and out of the fp32 blocks that the tile loop works on.

SPECIALISED void widen_as(Format format, Lines from, size_t lines, size_t length, float *to,
                          size_t stride) {
    for (size_t line = 0; line < lines; line++, to += stride) {
        const void *start = element_at(from.data, format, line * from.stride);
        size_t i = 0;
        for (; i + LANES <= length; i += LANES) {
            vector_store(to, FORMAT_FP32, i, vector_load(start, format, i));
        }
        if (i < length) {
            vector_store(to, FORMAT_FP32, i, vector_load_some(start, format, i, length - i));
        }
    }
}

APART void widen(Lines from, size_t lines, size_t length, float *to, size_t stride) {
    if (from.format == FORMAT_FP32) {
        widen_as(FORMAT_FP32, from, lines, length, to, stride);
    } else {
        widen_as(FORMAT_FP16, from, lines, length, to, stride);
    }
}

// A few terms at a time go down all the rows, so that memory is read in runs.
SPECIALISED void pack_as(Format format, Tiles from, size_t rows, size_t depth, float *to,
                         size_t tile_step) {
    enum {
        TERMS = 8
    };
    const size_t lead_bytes = TERMS * from.step * format_bytes(format);
    for (size_t term = 0; term < depth; term += TERMS) {
        const size_t terms = min_size(TERMS, depth - term);
        for (size_t tile = 0; tile * TILE_ROWS < rows; tile++) {
            const size_t height = rows - tile * TILE_ROWS;
            const Lines part = {
                element_at(from.data, format, tile * from.tile_step + term * from.step), format,
                from.step};
            float *packed = to + tile * tile_step + term * TILE_ROWS;
            if (height < TILE_ROWS) {
                widen_as(format, part, terms, height, packed, TILE_ROWS);
                break;
            }
            for (size_t p = 0; p < terms; p++) {
                const void *start = element_at(part.data, format, p * from.step);
                UNROLLED for (size_t i = 0; i < TILE_ROWS; i += LANES) {
                    if (i * format_bytes(format) % CACHE_LINE == 0) {
                        fetch(start, lead_bytes + i * format_bytes(format));
                    }
                    vector_store(packed, FORMAT_FP32, p * TILE_ROWS + i,
                                 vector_load(start, format, i));
                }
            }
        }
    }
}

static void pack(Tiles from, size_t rows, size_t depth, float *to, size_t tile_step) {
    if (from.format == FORMAT_FP32) {
        pack_as(FORMAT_FP32, from, rows, depth, to, tile_step);
    } else {
        pack_as(FORMAT_FP16, from, rows, depth, to, tile_step);
    }
}

SPECIALISED void transpose_square(Format format, const void *from, size_t from_stride, size_t lines,
                                  size_t length, float *to, size_t stride) {
    Vector square[LANES];
    UNROLLED for (size_t i = 0; i < LANES; i++) {
        fetch(from, (LANES + i) * from_stride * format_bytes(format));
        square[i] =
            i < lines ? vector_load_some(from, format, i * from_stride, length) : vector_zero();
    }
    vector_transpose(square);
    UNROLLED for (size_t i = 0; i < LANES; i++) {
        if (i < length) {
            vector_store(to, FORMAT_FP32, i * stride, square[i]);
        }
    }
}

APART void transpose(Lines from, size_t lines, size_t length, float *to, size_t stride) {
    for (size_t line = 0; line < lines; line += LANES) {
        for (size_t i = 0; i < length; i += LANES) {
            const void *corner = element_at(from.data, from.format, line * from.stride + i);
            float *place = to + i * stride + line;
            if (lines - line < LANES || length - i < LANES) {
                transpose_square(from.format, corner, from.stride, lines - line, length - i, place,
                                 stride);
            } else if (from.format == FORMAT_FP32) {
                transpose_square(FORMAT_FP32, corner, from.stride, LANES, LANES, place, stride);
            } else {
                transpose_square(FORMAT_FP16, corner, from.stride, LANES, LANES, place, stride);
            }
        }
    }
}

// Not fused, so that every instruction set gives the same halves.
SPECIALISED void update(void *to, Format format, size_t index, size_t count, Vector sums,
                        float alpha, float beta, bool reads) {
    Vector value = sums * alpha;
    if (reads) {
        value += vector_load_some(to, format, index, count) * beta;
    }
    vector_store_some(to, format, index, value, count);
}

SPECIALISED void store_as(Format from_format, Format format, Lines sums, size_t rows,
                          size_t columns, Target to) {
    const bool reads = to.beta != 0;
    for (size_t j = 0; j < columns; j++) {
        const void *from = element_at(sums.data, from_format, j * sums.stride);
        void *column = place_at(to.data, format, j * to.column_step);
        size_t i = 0;
        for (; i + LANES <= rows; i += LANES) {
            update(column, format, i, LANES, vector_load(from, from_format, i), to.alpha, to.beta,
                   reads);
        }
        if (i < rows) {
            update(column, format, i, rows - i, vector_load_some(from, from_format, i, rows - i),
                   to.alpha, to.beta, reads);
        }
    }
}

APART void store_columns(Lines sums, size_t rows, size_t columns, const Target *to) {
    if (sums.format != FORMAT_FP32) {
        store_as(FORMAT_FP16, to->format, sums, rows, columns, *to);
    } else if (to->format == FORMAT_FP32) {
        store_as(FORMAT_FP32, FORMAT_FP32, sums, rows, columns, *to);
    } else {
        store_as(FORMAT_FP32, FORMAT_FP16, sums, rows, columns, *to);
    }
}

// For the result of a product that was turned round.
APART void store_rows(Lines sums, size_t rows, size_t columns, const Target *to) {
    Vector turned[TILE_ROWS];
    Target part = {NULL, to->format, 1, to->row_step, to->alpha, to->beta};
    for (size_t row = 0; row < rows; row += TILE_ROWS) {
        for (size_t column = 0; column < columns; column += LANES) {
            const size_t height = min_size(TILE_ROWS, rows - row);
            const size_t width = min_size(LANES, columns - column);
            const void *corner = element_at(sums.data, sums.format, row + column * sums.stride);
            transpose((Lines){corner, sums.format, sums.stride}, width, height, (float *)turned,
                      LANES);
            part.data = place_at(to->data, to->format, row * to->row_step + column);
            store_columns((Lines){turned, FORMAT_FP32, LANES}, width, height, &part);
        }
    }
}

static void store(Lines sums, size_t rows, size_t columns, const Target *to) {
    (to->row_step == 1 ? store_columns : store_rows)(sums, rows, columns, to);
}
