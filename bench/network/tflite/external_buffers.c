// The weights that a TFLite file keeps in other files.
#include "network/tflite/reader.h"

#include <stdlib.h>

// clang-format off
enum { MODEL_GROUPS = 8, MODEL_EXTERNAL_BUFFERS = 9 };
enum { GROUP_NAME = 0 };
enum { EXTERNAL_ID = 0, EXTERNAL_GROUP = 1, EXTERNAL_OFFSET = 2, EXTERNAL_LENGTH = 3,
       EXTERNAL_PACKING = 4 };
// clang-format on

enum {
    MOST_GROUPS = 5000
};

// The buffers of one file.
typedef struct {
    const char *name;
    MappedFile file; // empty where it is missing
} BufferGroup;

typedef struct ExternalBuffer {
    uint32_t id;
    const BufferGroup *group; // NULL where the file names none, or the weights are packed
    uint64_t offset, length;
} ExternalBuffer;

static int by_id(const void *a, const void *b) {
    return order_of(((const ExternalBuffer *)a)->id, ((const ExternalBuffer *)b)->id);
}

static bool read_group(Network *network, FlatTable table, BufferGroup *group, Error *error) {
    const FlatVector name = flat_vector(table, GROUP_NAME, 1);
    group->name = network_text(network, flat_bytes(name), min_size(name.count, PATH_MAX), error);
    if (!group->name) {
        return false;
    }
    Error cause;
    return network_map_external(network, group->name, &group->file, &cause) ||
           network_remark(network, error, "some weights are counted but not read: %s",
                          cause.message);
}

static ExternalBuffer read_buffer(FlatTable table, const BufferGroup *groups, size_t group_count) {
    const size_t group = (uint32_t)flat_number(table, EXTERNAL_GROUP, FLAT_WORD, 0);
    const FlatVector packing = flat_vector(table, EXTERNAL_PACKING, 1);
    const bool is_plain = (packing.count == 0 || packing.count == strlen("unpacked")) &&
                          memcmp(flat_bytes(packing), "unpacked", packing.count) == 0;
    return (ExternalBuffer){(uint32_t)flat_number(table, EXTERNAL_ID, FLAT_WORD, 0),
                            group < group_count && is_plain ? &groups[group] : NULL,
                            (uint64_t)flat_number(table, EXTERNAL_OFFSET, sizeof(int64_t), 0),
                            (uint64_t)flat_number(table, EXTERNAL_LENGTH, sizeof(int64_t), 0)};
}

bool external_buffers_read(Network *network, FlatTable model, ExternalBuffers *buffers,
                           Error *error) {
    const FlatVector group_tables = flat_vector(model, MODEL_GROUPS, FLAT_WORD);
    const FlatVector tables = flat_vector(model, MODEL_EXTERNAL_BUFFERS, FLAT_WORD);
    if (group_tables.count > MOST_GROUPS) {
        return fail(error, "a TFLite file may name at most %d other files", MOST_GROUPS);
    }
    BufferGroup *groups = network_allocate(network, group_tables.count, sizeof *groups, error);
    buffers->all = network_allocate(network, tables.count, sizeof *buffers->all, error);
    buffers->count = tables.count;
    if (!groups || !buffers->all) {
        return false;
    }
    for (size_t i = 0; i < group_tables.count; i++) {
        if (!read_group(network, flat_table_at(group_tables, i), &groups[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < tables.count; i++) {
        buffers->all[i] = read_buffer(flat_table_at(tables, i), groups, group_tables.count);
    }
    qsort(buffers->all, buffers->count, sizeof *buffers->all, by_id);
    return true;
}

bool external_buffers_place(Network *network, const ExternalBuffers *buffers, uint32_t id,
                            Tensor *tensor, Error *error) {
    const ExternalBuffer *buffer =
        bsearch(&(ExternalBuffer){.id = id}, buffers->all, buffers->count, sizeof *buffer, by_id);
    if (!buffer || !buffer->group) {
        return network_remark(network, error,
                              "some weights are counted but not read: they are packed, or the "
                              "file does not say where they are");
    }
    const BufferGroup *group = buffer->group;
    return !group->file.bytes || tensor_place_external(tensor, group->name, group->file,
                                                       buffer->offset, buffer->length, error);
}
