// Copies a block with any strides. Each side is either fp32 or in the format of Stored.
// A group takes `group_rows` of one column.

FUNCTION Vector gather(GLOBAL const char *from, Index first, Index step, int count,
                       bool is_stored) {
    if (is_stored && step == 1) {
        return vector_of(load((GLOBAL const Stored *)from + first, count, false));
    }
    Lanes values;
    UNROLL for (int i = 0; i < WIDTH; i++) {
        const Index at = first + (i < count ? i : 0) * step;
        values.lane[i] = is_stored ? accumulator_of(((GLOBAL const Stored *)from)[at])
                                   : ((GLOBAL const float *)from)[at];
    }
    return values.vector;
}

FUNCTION void put(Vector vector, GLOBAL char *to, Index first, int count, bool is_stored) {
    if (is_stored) {
        store(stored_of(floats_of(vector)), (GLOBAL Stored *)to + first, count, false);
        return;
    }
    Lanes values;
    values.vector = vector;
    UNROLL for (int i = 0; i < WIDTH; i++) {
        if (i < count) {
            ((GLOBAL float *)to)[first + i] = values.lane[i];
        }
    }
}

KERNEL copy(GLOBAL const char *from, GLOBAL char *to, const CopyArguments p,
            const unsigned int first_group) {
    const unsigned int group = first_group + group_index();
    const unsigned int parts = (unsigned int)((p.rows + p.group_rows - 1) / p.group_rows);
    const Index column = group / parts;
    const Index first = group % parts * p.group_rows;
    const int rows = items_left(first, p.rows, (int)p.group_rows);
    for (int i = thread_index() * WIDTH; i < rows; i += THREADS * WIDTH) {
        const Index row = first + i;
        const Vector values =
            gather(from, p.from_offset + row * p.from_row_stride + column * p.from_stride,
                   p.from_row_stride, rows - i, p.from_stored);
        put(values, to, p.to_offset + row + column * p.to_stride, rows - i, p.to_stored);
    }
}
