#include "network/tflite/flatbuffer.h"

enum {
    SLOT_BYTES = 2,
    SLOTS_HEADER_BYTES = 4
};

static bool holds(FlatBuffer *buffer, size_t start, size_t bytes) {
    const bool inside = start <= buffer->size && bytes <= buffer->size - start;
    buffer->broken |= !inside;
    return inside;
}

static uint64_t read_unsigned(FlatBuffer *buffer, size_t start, size_t bytes) {
    uint64_t value = 0;
    for (size_t i = holds(buffer, start, bytes) ? bytes : 0; i-- > 0;) {
        value = value << 8 | buffer->bytes[start + i];
    }
    return value;
}

static int64_t read_signed(FlatBuffer *buffer, size_t start, size_t bytes) {
    const uint64_t sign = (uint64_t)1 << (8 * bytes - 1);
    return (int64_t)((read_unsigned(buffer, start, bytes) ^ sign) - sign);
}

static size_t follow(FlatBuffer *buffer, size_t offset) {
    return offset + read_unsigned(buffer, offset, FLAT_WORD);
}

static FlatTable table_from(FlatBuffer *buffer, size_t offset) {
    const size_t start = follow(buffer, offset);
    const size_t header = start - (size_t)read_signed(buffer, start, FLAT_WORD);
    const size_t bytes = read_unsigned(buffer, header, SLOT_BYTES);
    buffer->broken |= bytes < SLOTS_HEADER_BYTES;
    if (!holds(buffer, header, bytes) || buffer->broken) {
        return (FlatTable){.buffer = buffer};
    }
    return (FlatTable){buffer, start, header + SLOTS_HEADER_BYTES,
                       (bytes - SLOTS_HEADER_BYTES) / SLOT_BYTES};
}

// 0 where the table does not have it.
static size_t place_of(FlatTable table, size_t field) {
    const size_t offset =
        field < table.slot_count
            ? read_unsigned(table.buffer, table.slots + field * SLOT_BYTES, SLOT_BYTES)
            : 0;
    return offset > 0 ? table.start + offset : 0;
}

FlatTable flat_root(FlatBuffer *buffer) {
    return table_from(buffer, 0);
}

int64_t flat_number(FlatTable table, size_t field, size_t bytes, int64_t otherwise) {
    const size_t place = place_of(table, field);
    return place ? read_signed(table.buffer, place, bytes) : otherwise;
}

FlatTable flat_table(FlatTable table, size_t field) {
    const size_t place = place_of(table, field);
    return place ? table_from(table.buffer, place) : (FlatTable){.buffer = table.buffer};
}

FlatVector flat_vector(FlatTable table, size_t field, size_t item_bytes) {
    FlatBuffer *buffer = table.buffer;
    const size_t place = place_of(table, field);
    const size_t length = place ? follow(buffer, place) : 0;
    const size_t count = place ? read_unsigned(buffer, length, FLAT_WORD) : 0;
    return count > 0 && holds(buffer, length + FLAT_WORD, count * item_bytes)
               ? (FlatVector){buffer, length + FLAT_WORD, count}
               : (FlatVector){.buffer = buffer};
}

static bool has_item(FlatVector vector, size_t index) {
    vector.buffer->broken |= index >= vector.count;
    return index < vector.count;
}

int64_t flat_number_at(FlatVector vector, size_t index) {
    return has_item(vector, index)
               ? read_signed(vector.buffer, vector.start + index * FLAT_WORD, FLAT_WORD)
               : 0;
}

FlatTable flat_table_at(FlatVector vector, size_t index) {
    return has_item(vector, index) ? table_from(vector.buffer, vector.start + index * FLAT_WORD)
                                   : (FlatTable){.buffer = vector.buffer};
}
