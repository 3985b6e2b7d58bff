// The values that an ONNX file stores, in itself or in files beside it.
#include "core/text.h"
#include "input/network/onnx/message.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOCATION_EXTERNAL = 1
};

static const char *external_entry(const Onnx__TensorProto *stored, const char *key) {
    for (size_t i = 0; i < stored->n_external_data; i++) {
        if (strcmp(or_empty(stored->external_data[i]->key), key) == 0) {
            return or_empty(stored->external_data[i]->value);
        }
    }
    return "";
}

static bool lies_under(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || length == 1);
}

static bool climbs(const char *location) {
    for (const char *at = location; (at = strstr(at, "..")); at += 2) {
        if ((at == location || at[-1] == '/') && (at[2] == '/' || at[2] == '\0')) {
            return true;
        }
    }
    return false;
}

// A model that is itself a link, as in a download cache, also owns the folder that it is really in.
static bool find_beside(const char *model, const char *location, char *found, Error *error) {
    char copy[PATH_MAX];
    char folder[PATH_MAX];
    char real_model[PATH_MAX];
    text_copy(copy, sizeof copy, model);
    if (!realpath(dirname(copy), folder) || !realpath(model, real_model)) {
        return fail(error, "cannot find its folder: %s", strerror(errno));
    }
    const char *real_folder = dirname(real_model);
    if (location[0] != '/' && !climbs(location)) {
        text_format(copy, sizeof copy, "%s/%s", folder, location);
        if (!realpath(copy, found)) {
            text_format(copy, sizeof copy, "%s/%s", real_folder, location);
            if (!realpath(copy, found)) {
                return fail(error, "its external data '%.200s' is missing: %s", location,
                            strerror(errno));
            }
        }
        if (lies_under(found, folder) || lies_under(found, real_folder)) {
            return true;
        }
    }
    return fail(error, "its external data '%.200s' lies outside the model's folder", location);
}

static bool read_external(Network *network, const Onnx__TensorProto *stored, size_t bytes,
                          Tensor *tensor, Error *error) {
    const char *location = external_entry(stored, "location");
    const char *offset_text = external_entry(stored, "offset");
    const char *length_text = external_entry(stored, "length");
    uint64_t offset = 0;
    uint64_t length = bytes;
    char path[PATH_MAX];
    MappedFile file;
    if (!location[0]) {
        return fail(error, "tensor '%.100s' does not say where its external data is", tensor->name);
    }
    if ((offset_text[0] && !text_to_whole(offset_text, "an external offset", 0, &offset, error)) ||
        (length_text[0] && !text_to_whole(length_text, "an external length", 0, &length, error)) ||
        !find_beside(network->path, location, path, error) ||
        !network_map(network, path, &file, error)) {
        return false;
    }
    if (length < bytes || offset > file.size || file.size - offset < bytes) {
        return fail(error, "its external data '%.200s' is too short for tensor '%.100s'", location,
                    tensor->name);
    }
    tensor->data = file.bytes + offset;
    tensor->is_external = true;
    return true;
}

// The typed lists hold narrow types in wider ones, and complex numbers as pairs.
typedef struct {
    const void *items;
    size_t count, item_bytes;
} TypedList;

static TypedList typed_list(const Onnx__TensorProto *stored, ElementType type) {
    switch (type) {
    case ELEMENT_FP32:
    case ELEMENT_COMPLEX64:
        return (TypedList){stored->float_data, stored->n_float_data, sizeof(float)};
    case ELEMENT_FP64:
    case ELEMENT_COMPLEX128:
        return (TypedList){stored->double_data, stored->n_double_data, sizeof(double)};
    case ELEMENT_INT64:
        return (TypedList){stored->int64_data, stored->n_int64_data, sizeof(int64_t)};
    case ELEMENT_UINT32:
    case ELEMENT_UINT64:
        return (TypedList){stored->uint64_data, stored->n_uint64_data, sizeof(uint64_t)};
    default:
        return (TypedList){stored->int32_data, stored->n_int32_data, sizeof(int32_t)};
    }
}

static bool read_inline(Network *network, const Onnx__TensorProto *stored, size_t bytes,
                        Tensor *tensor, Error *error) {
    const TypedList list = stored->raw_data.len > 0
                               ? (TypedList){stored->raw_data.data, stored->raw_data.len, 1}
                               : typed_list(stored, tensor->type);
    const size_t kept = min_size(divide_up(element_types[tensor->type].bits, 8), list.item_bytes);
    if (list.count * kept != bytes) {
        return fail(error, "tensor '%.100s' is %s %s, which takes %zu bytes, but it holds %zu",
                    tensor->name, dims_text(&tensor->dims).text, element_types[tensor->type].name,
                    bytes, list.count * kept);
    }
    if (kept == list.item_bytes) {
        tensor->data = list.items;
        return true;
    }
    char *narrow = network_allocate(network, bytes, 1, error);
    for (size_t i = 0; narrow && i < list.count; i++) {
        memcpy(narrow + i * kept, (const char *)list.items + i * list.item_bytes, kept);
    }
    tensor->data = narrow;
    return narrow != NULL;
}

bool onnx_read_dims(const int64_t *sizes, size_t rank, Tensor *tensor, Error *error) {
    if (rank > MOST_RANK) {
        return fail(error, "tensor '%.100s' has more than %d dimensions", tensor->name, MOST_RANK);
    }
    tensor->dims.rank = rank;
    for (size_t i = 0; i < rank; i++) {
        tensor->dims.at[i] = (size_t)sizes[i];
    }
    tensor->has_dims = dims_are_possible(&tensor->dims);
    return tensor->has_dims ||
           fail(error, "tensor '%.100s' has a negative size, or more than 2^48 elements",
                tensor->name);
}

bool onnx_read_tensor(Network *network, const Onnx__TensorProto *stored, Tensor *tensor,
                      Error *error) {
    *tensor = (Tensor){.name = or_empty(stored->name),
                       .type = element_type_of(stored->data_type),
                       .is_constant = true,
                       .is_weight = true,
                       .producer = NO_INDEX};
    if (!onnx_read_dims(stored->dims, stored->n_dims, tensor, error)) {
        return false;
    }
    const size_t bytes = tensor_bytes(tensor);
    if (bytes == 0) {
        tensor->data = element_types[tensor->type].bits > 0 ? "" : NULL;
        return true;
    }
    return stored->data_location == LOCATION_EXTERNAL
               ? read_external(network, stored, bytes, tensor, error)
               : read_inline(network, stored, bytes, tensor, error);
}
