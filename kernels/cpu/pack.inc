// Copies operands into the blocks that the tile loop works on, in the working format.

SPECIALISED void widen_as(Format format, StridedData from, size_t lines, size_t length, Scalar *to,
                          size_t stride) {
    for (size_t line = 0; line < lines; line++, to += stride) {
        const void *start = element_at(from.data, format, line * from.stride);
        size_t i = 0;
        for (; i + LANES <= length; i += LANES) {
            vector_store(to, WORKING, i, vector_load(start, format, i));
        }
        if (i < length) {
            vector_store(to, WORKING, i, vector_load_some(start, format, i, length - i));
        }
    }
}

NOINLINE void widen(StridedData from, size_t lines, size_t length, void *to, size_t stride) {
    WITH_FORMAT(from.format, widen_as, from, lines, length, to, stride);
}

// A few terms at a time go down all the rows, so that memory is read in runs.
SPECIALISED void pack_as(Format format, TiledMatrix from, size_t rows, size_t depth, Scalar *to,
                         size_t tile_step) {
    enum {
        TERMS = 8
    };
    const size_t lead_bytes = TERMS * from.step * element_bytes(format);
    for (size_t term = 0; term < depth; term += TERMS) {
        const size_t terms = min_size(TERMS, depth - term);
        for (size_t tile = 0; tile * TILE_ROWS < rows; tile++) {
            const size_t height = rows - tile * TILE_ROWS;
            const StridedData part = {
                element_at(from.data, format, tile * from.tile_step + term * from.step), format,
                from.step};
            Scalar *packed = to + tile * tile_step + term * TILE_ROWS;
            if (height < TILE_ROWS) {
                widen_as(format, part, terms, height, packed, TILE_ROWS);
                break;
            }
            for (size_t p = 0; p < terms; p++) {
                const void *start = element_at(part.data, format, p * from.step);
                UNROLLED for (size_t i = 0; i < TILE_ROWS; i += LANES) {
                    if (i * element_bytes(format) % CACHE_LINE == 0) {
                        prefetch(start, lead_bytes + i * element_bytes(format));
                    }
                    vector_store(packed, WORKING, p * TILE_ROWS + i, vector_load(start, format, i));
                }
            }
        }
    }
}

static void pack(TiledMatrix from, size_t rows, size_t depth, void *to, size_t tile_step) {
    WITH_FORMAT(from.format, pack_as, from, rows, depth, to, tile_step);
}

SPECIALISED void transpose_square(Format format, const void *from, size_t from_stride, size_t lines,
                                  size_t length, Scalar *to, size_t stride) {
    Vector square[LANES];
    UNROLLED for (size_t i = 0; i < LANES; i++) {
        prefetch(from, (LANES + i) * from_stride * element_bytes(format));
        square[i] =
            i < lines ? vector_load_some(from, format, i * from_stride, length) : vector_zero();
    }
    vector_transpose(square);
    UNROLLED for (size_t i = 0; i < LANES; i++) {
        if (i < length) {
            vector_store(to, WORKING, i * stride, square[i]);
        }
    }
}

NOINLINE void transpose(StridedData from, size_t lines, size_t length, void *to, size_t stride) {
    for (size_t line = 0; line < lines; line += LANES) {
        for (size_t i = 0; i < length; i += LANES) {
            const void *corner = element_at(from.data, from.format, line * from.stride + i);
            Scalar *place = (Scalar *)to + i * stride + line;
            if (lines - line < LANES || length - i < LANES) {
                transpose_square(from.format, corner, from.stride, lines - line, length - i, place,
                                 stride);
            } else {
                WITH_FORMAT(from.format, transpose_square, corner, from.stride, LANES, LANES, place,
                            stride);
            }
        }
    }
}
