// The values that an ONNX file stores, in itself or in files beside it.
#include "network/onnx/message.h"
#include "support/parse.h"

#include <math.h>

static const char *external_entry(const Onnx__TensorProto *stored, const char *key) {
    for (size_t i = 0; i < stored->n_external_data; i++) {
        if (strcmp(or_empty(stored->external_data[i]->key), key) == 0) {
            return or_empty(stored->external_data[i]->value);
        }
    }
    return "";
}

static bool map_external(Network *network, const Onnx__TensorProto *stored, MappedFile *file,
                         Error *error) {
    const char *location = external_entry(stored, "location");
    return location[0] ? network_map_external(network, location, file, error)
                       : fail(error, "tensor '%.100s' does not say where its external data is",
                              or_empty(stored->name));
}

// 0 leaves the type unstated.
static bool check_type(int32_t number, const char *name, Error *error) {
    return number == 0 || element_type_of(number) != ELEMENT_UNKNOWN ||
           fail(error, "tensor '%.100s' has ONNX's type %d, which this version does not know",
                or_empty(name), (int)number);
}

static bool check_tensor(void *network, const ProtobufCMessage *message, Error *error) {
    if (message->descriptor == &onnx__value_info_proto__descriptor) {
        const Onnx__ValueInfoProto *declared = (const Onnx__ValueInfoProto *)message;
        return check_type(declared_tensor(declared)->elem_type, declared->name, error);
    }
    if (message->descriptor != &onnx__tensor_proto__descriptor) {
        return true;
    }
    const Onnx__TensorProto *stored = (const Onnx__TensorProto *)message;
    bool needs_file = stored->data_location == ONNX_LOCATION_EXTERNAL;
    for (size_t i = 0; i < stored->n_dims; i++) {
        needs_file &= stored->dims[i] != 0;
    }
    MappedFile file;
    return check_type(stored->data_type, stored->name, error) &&
           (!needs_file || map_external(network, stored, &file, error));
}

bool onnx_check_tensors(Network *network, Error *error) {
    return onnx_visit(network->message, check_tensor, network, error);
}

static bool read_external(Network *network, const Onnx__TensorProto *stored, Tensor *tensor,
                          Error *error) {
    const char *offset_text = external_entry(stored, "offset");
    const char *length_text = external_entry(stored, "length");
    uint64_t offset = 0;
    uint64_t length = UINT64_MAX;
    MappedFile file;
    return (!offset_text[0] ||
            text_to_whole(offset_text, "an external offset", 0, &offset, error)) &&
           (!length_text[0] ||
            text_to_whole(length_text, "an external length", 0, &length, error)) &&
           map_external(network, stored, &file, error) &&
           tensor_place_external(tensor, external_entry(stored, "location"), file, offset, length,
                                 error);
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
    // The list gives each 6-bit value an item, where raw data packs them. Nothing reads them.
    if (element_types[tensor->type].bits == 6 && stored->raw_data.len == 0 &&
        list.count == dims_elements(&tensor->dims)) {
        return true;
    }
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
    if (tensor->type == ELEMENT_UNKNOWN) {
        return fail(error, "tensor '%.100s' has no type", tensor->name);
    }
    if (onnx_rounded(stored)) {
        return true;
    }
    const size_t bytes = tensor_bytes(tensor);
    if (bytes == 0) {
        tensor->data = element_types[tensor->type].bits > 0 ? "" : NULL;
        return true;
    }
    return stored->data_location == ONNX_LOCATION_EXTERNAL
               ? read_external(network, stored, tensor, error)
               : read_inline(network, stored, bytes, tensor, error);
}

// An index is one number, or one for each axis. NO_INDEX where it is outside the tensor.
static size_t sparse_position(const Tensor *indices, size_t entry, const Dims *dims) {
    const Dims line = {1, {dims_elements(dims)}};
    const Dims *axes = indices->dims.rank == 1 ? &line : dims;
    size_t position = 0;
    for (size_t i = 0; i < axes->rank; i++) {
        const double index = element_value(indices->type, indices->data, entry * axes->rank + i);
        if (!(index >= 0 && index < (double)axes->at[i])) {
            return NO_INDEX;
        }
        position = position * axes->at[i] + (size_t)index;
    }
    return position;
}

Onnx__TensorProto *onnx_densify(Network *network, const Onnx__SparseTensorProto *sparse,
                                Error *error) {
    Tensor values;
    Tensor indices;
    if (!sparse->values || !sparse->indices) {
        error_set(error, STATUS_ERROR, "a sparse tensor lacks its values or its indices");
        return NULL;
    }
    if (!onnx_read_tensor(network, sparse->values, &values, error) ||
        !onnx_read_tensor(network, sparse->indices, &indices, error)) {
        return NULL;
    }
    Tensor whole = values;
    const size_t count = dims_elements(&values.dims);
    const size_t size = element_types[values.type].bits / 8;
    Onnx__TensorProto *dense = network_allocate(network, 1, sizeof *dense, error);
    uint8_t *bytes = dense && onnx_read_dims(sparse->dims, sparse->n_dims, &whole, error)
                         ? network_allocate(network, dims_elements(&whole.dims), size, error)
                         : NULL;
    if (!bytes) {
        return NULL;
    }
    bool is_sound =
        size > 0 && values.data && element_types[indices.type].is_readable &&
        dims_elements(&indices.dims) == count * (indices.dims.rank == 1 ? 1 : whole.dims.rank);
    for (size_t i = 0; is_sound && i < count; i++) {
        const size_t position = sparse_position(&indices, i, &whole.dims);
        is_sound = position != NO_INDEX;
        if (is_sound) {
            memcpy(bytes + position * size, (const char *)values.data + i * size, size);
        }
    }
    if (!is_sound) {
        error_set(error, STATUS_ERROR,
                  "sparse tensor '%.100s' has indices that do not fit it, or holds no numbers",
                  values.name);
        return NULL;
    }
    onnx__tensor_proto__init(dense);
    dense->name = sparse->values->name;
    dense->dims = sparse->dims;
    dense->n_dims = sparse->n_dims;
    dense->has_data_type = dense->has_raw_data = true;
    dense->data_type = sparse->values->data_type;
    dense->raw_data = (ProtobufCBinaryData){tensor_bytes(&whole), bytes};
    return dense;
}

ElementType element_type_of_format(Format format) {
    static const ElementType types[FORMAT_COUNT] = {
        [FORMAT_FP32] = ELEMENT_FP32, [FORMAT_FP16] = ELEMENT_FP16, [FORMAT_BF16] = ELEMENT_BF16};
    return types[format];
}

// Its mark is a data_location without has_data_location, which parsing a file never gives.
RoundedTensor onnx_round_tensor(const Onnx__TensorProto *source, Format format) {
    RoundedTensor rounded = {*source, source, format};
    rounded.message.data_type = (int32_t)element_type_of_format(format);
    rounded.message.has_raw_data = false;
    rounded.message.raw_data = (ProtobufCBinaryData){0, NULL};
    rounded.message.n_float_data = 0;
    rounded.message.n_external_data = 0;
    rounded.message.has_data_location = false;
    rounded.message.data_location = -1;
    return rounded;
}

const RoundedTensor *onnx_rounded(const Onnx__TensorProto *stored) {
    const bool is_rounded = !stored->has_data_location && stored->data_location != 0;
    return is_rounded ? (const RoundedTensor *)stored : NULL;
}

static void round_within_range(Format format, float *values, size_t count) {
    const float largest = (float)formats[format].largest;
    for (size_t i = 0; i < count; i++) {
        const float size = fabsf(values[i]);
        if (size > largest && size < INFINITY) {
            values[i] = copysignf(largest, values[i]);
        }
    }
    format_round(format, values, count);
}

static void lift_from_zero(Format format, float *value) {
    const float least = (float)(2 * formats[format].unit_roundoff * formats[format].least_normal);
    if (*value != 0 && fabsf(*value) < least) {
        *value = copysignf(least, *value);
    }
}

bool onnx_read_reals(Network *network, const Onnx__TensorProto *stored, size_t first, size_t count,
                     float *values, Error *error) {
    const RoundedTensor *rounded = onnx_rounded(stored);
    Tensor tensor;
    if (!onnx_read_tensor(network, onnx_unconverted(stored), &tensor, error)) {
        return false;
    }
    if (!tensor.data || !element_types[tensor.type].is_readable ||
        first + count > dims_elements(&tensor.dims)) {
        return fail(error, "tensor '%.100s' does not hold the numbers that are asked for",
                    tensor.name);
    }
    const char *data = (const char *)tensor.data + first * (element_types[tensor.type].bits / 8);
    const bool is_aligned = (uintptr_t)data % sizeof(uint16_t) == 0;
    if (tensor.type == ELEMENT_FP32) {
        memcpy(values, data, count * sizeof(float));
    } else if (is_aligned && (tensor.type == ELEMENT_FP16 || tensor.type == ELEMENT_BF16)) {
        format_load(tensor.type == ELEMENT_FP16 ? FORMAT_FP16 : FORMAT_BF16, data, count, values);
    } else {
        for (size_t i = 0; i < count; i++) {
            values[i] = (float)element_value(tensor.type, data, i);
        }
    }
    if (rounded && count == 1 && dims_elements(&tensor.dims) == 1) {
        lift_from_zero(rounded->format, values);
    }
    if (rounded) {
        round_within_range(rounded->format, values, count);
    }
    return true;
}
