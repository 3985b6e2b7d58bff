#include "network/tflite/tflite.h"

#include "network/tflite/codes.h"
#include "network/tflite/external_buffers.h"
#include "network/tflite/input_sizes.h"
#include "network/tflite/open_sizes.h"
#include "network/tflite/operators.h"
#include "network/tflite/slide.h"
#include "support/text.h"

#include <inttypes.h>

// The numbers of the fields that we read, from TFLite's schema, version 3.
// clang-format off
enum { MODEL_VERSION = 0, MODEL_CODES = 1, MODEL_GRAPHS = 2, MODEL_BUFFERS = 4 };
enum { GRAPH_TENSORS = 0, GRAPH_INPUTS = 1, GRAPH_OUTPUTS = 2, GRAPH_OPERATORS = 3 };
enum { TENSOR_SHAPE = 0, TENSOR_TYPE = 1, TENSOR_BUFFER = 2, TENSOR_NAME = 3,
       TENSOR_SPARSITY = 6, TENSOR_SIGNATURE = 7, TENSOR_EXTERNAL_BUFFER = 10 };
enum { OPERATOR_CODE = 0, OPERATOR_INPUTS = 1, OPERATOR_OUTPUTS = 2, OPERATOR_OPTIONS = 4 };
enum { CODE_SHORT = 0, CODE_CUSTOM = 1, CODE_LONG = 3 };
enum { BUFFER_DATA = 0, BUFFER_OFFSET = 1, BUFFER_SIZE = 2 };
// clang-format on

enum {
    SCHEMA_VERSION = 3,
    WORD = sizeof(int32_t),
    MOST_COPIED_PER_BYTE = 16
};

// The two that are unknown are handles: of a resource, and of a variant.
static const ElementType types[] = {
    ELEMENT_FP32,   ELEMENT_FP16,       ELEMENT_INT32,   ELEMENT_UINT8,     ELEMENT_INT64,
    ELEMENT_STRING, ELEMENT_BOOL,       ELEMENT_INT16,   ELEMENT_COMPLEX64, ELEMENT_INT8,
    ELEMENT_FP64,   ELEMENT_COMPLEX128, ELEMENT_UINT64,  ELEMENT_UNKNOWN,   ELEMENT_UNKNOWN,
    ELEMENT_UINT32, ELEMENT_UINT16,     ELEMENT_INT4,    ELEMENT_BF16,      ELEMENT_INT2,
    ELEMENT_UINT4,  ELEMENT_FP8_E4M3,   ELEMENT_FP8_E5M2};

typedef struct {
    Network *network;
    FlatBuffer file;
    FlatVector codes, buffers;
    ExternalBuffers external;
    TensorNotes *notes;
    bool *was_read;   // for each tensor: some node has taken it as an input
    size_t allowance; // of items still to be copied
} Reader;

static bool is_whole(const Reader *reader, Error *error) {
    return !reader->file.broken || fail(error, "it is a TFLite file, but cut off or damaged");
}

// Tables may share a vector, so a small file could otherwise ask for endless copies.
static bool may_copy(Reader *reader, size_t count, Error *error) {
    reader->file.broken |= count >= reader->allowance;
    reader->allowance -= min_size(count + 1, reader->allowance);
    return is_whole(reader, error);
}

static const char *read_text(Reader *reader, FlatTable table, size_t field, Error *error) {
    const FlatVector text = flat_vector(table, field, 1);
    return may_copy(reader, text.count, error)
               ? network_text(reader->network, (const char *)reader->file.bytes + text.start,
                              text.count, error)
               : NULL;
}

// The converter stores 1 for a size that is open.
static bool read_dims(FlatTable table, Tensor *tensor, TensorNotes *notes, Error *error) {
    const FlatVector shape = flat_vector(table, TENSOR_SHAPE, WORD);
    const FlatVector signature = flat_vector(table, TENSOR_SIGNATURE, WORD);
    if (shape.count > MOST_RANK) {
        return fail(error, "a tensor may have at most %d dimensions", MOST_RANK);
    }
    tensor->has_dims = true;
    tensor->dims.rank = shape.count;
    for (size_t i = 0; i < shape.count; i++) {
        const int64_t size = flat_number_at(shape, i);
        const bool may_change = i < signature.count && flat_number_at(signature, i) < 0;
        const bool open = size < 0 || (size <= 1 && may_change);
        notes->is_resizable |= may_change && !open;
        notes->open_axes |= (unsigned)open << i;
        tensor->has_dims &= !open || (i == 0 && size == 1);
        tensor->dims.at[i] = size > 0 ? (size_t)size : 0;
    }
    return dims_are_possible(&tensor->dims) ||
           fail(error, "a tensor may have at most 2^48 elements");
}

// Past 2 GB, the converter puts the data after the FlatBuffer.
static FlatVector stored_bytes(Reader *reader, FlatTable tensor) {
    const size_t index = (size_t)flat_number(tensor, TENSOR_BUFFER, WORD, 0);
    if (index == 0) {
        return (FlatVector){.buffer = &reader->file};
    }
    const FlatTable buffer = flat_table_at(reader->buffers, index);
    const size_t start = (size_t)flat_number(buffer, BUFFER_OFFSET, sizeof(int64_t), 0);
    const size_t size = (size_t)flat_number(buffer, BUFFER_SIZE, sizeof(int64_t), 0);
    if (start <= 1) {
        return flat_vector(buffer, BUFFER_DATA, 1);
    }
    reader->file.broken |= start > reader->file.size || size > reader->file.size - start;
    return reader->file.broken ? (FlatVector){.buffer = &reader->file}
                               : (FlatVector){&reader->file, start, size};
}

static bool read_tensor(Reader *reader, FlatTable table, Error *error) {
    const size_t type = (size_t)flat_number(table, TENSOR_TYPE, 1, 0);
    const FlatVector stored = stored_bytes(reader, table);
    const uint32_t external = (uint32_t)flat_number(table, TENSOR_EXTERNAL_BUFFER, WORD, 0);
    Tensor tensor = {.name = read_text(reader, table, TENSOR_NAME, error),
                     .type = type < COUNT_OF(types) ? types[type] : ELEMENT_UNKNOWN,
                     .is_constant = stored.count > 0 || external,
                     .is_weight = stored.count > 0 || external};
    TensorNotes *notes = &reader->notes[reader->network->tensor_count];
    if (!tensor.name || !read_dims(table, &tensor, notes, error)) {
        return false;
    }
    if (type >= COUNT_OF(types)) {
        return is_whole(reader, error) &&
               fail(error, "tensor '%.100s' has TFLite's type %d, which this version does not know",
                    tensor.name, (int)(uint8_t)type);
    }
    notes->numbers = numbers_stored(&tensor, reader->file.bytes + stored.start, stored.count);
    // Quantised integers are not the weights' values, and sparse ones are not in place.
    const ElementTraits *traits = &element_types[tensor.type];
    const bool has_values = tensor.is_weight && tensor.has_dims && traits->is_real &&
                            flat_table(table, TENSOR_SPARSITY).slot_count == 0;
    if (has_values && stored.count == 0) {
        if (!external_buffers_place(reader->network, &reader->external, external, &tensor, error)) {
            return false;
        }
    } else if (has_values) {
        reader->file.broken |= stored.count < dims_elements(&tensor.dims) * traits->bits / 8;
        tensor.data = reader->file.bytes + stored.start;
    }
    return is_whole(reader, error) && network_add_tensor(reader->network, &tensor, error);
}

// -1 leaves an optional tensor out.
static size_t *read_tensor_list(Reader *reader, FlatTable table, size_t field, size_t *count,
                                Error *error) {
    const FlatVector numbers = flat_vector(table, field, WORD);
    size_t *list = may_copy(reader, numbers.count, error)
                       ? network_allocate(reader->network, numbers.count + 1, sizeof *list, error)
                       : NULL;
    for (size_t i = 0; list && i < numbers.count; i++) {
        const int64_t number = flat_number_at(numbers, i);
        list[i] = number == -1 ? NO_INDEX : (size_t)number;
        reader->file.broken |= number != -1 && list[i] >= reader->network->tensor_count;
    }
    *count = numbers.count;
    return list && is_whole(reader, error) ? list : NULL;
}

static bool mark_ends(Reader *reader, FlatTable graph, const NetworkSizing *sizing, Error *error) {
    size_t count = 0;
    const size_t *outputs = read_tensor_list(reader, graph, GRAPH_OUTPUTS, &count, error);
    for (size_t i = 0; outputs && i < count; i++) {
        if (outputs[i] != NO_INDEX) {
            reader->network->tensors[outputs[i]].is_output = true;
        }
    }
    const size_t *inputs =
        outputs ? read_tensor_list(reader, graph, GRAPH_INPUTS, &count, error) : NULL;
    return inputs &&
           tflite_size_inputs(reader->network, reader->notes, inputs, count, sizing, error);
}

static bool check_order(Reader *reader, const Node *node, Error *error) {
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NO_INDEX) {
            reader->was_read[node->inputs[i]] = true;
        }
    }
    for (size_t i = 0; i < node->output_count; i++) {
        const size_t output = node->outputs[i];
        if (output != NO_INDEX && reader->was_read[output]) {
            return fail(error,
                        "its graph has a cycle, or is out of order: '%.200s' is used before "
                        "it is computed",
                        reader->network->tensors[output].name);
        }
    }
    return true;
}

// A file in fp16 widens each weight with a node of its own.
static bool pass_on_constant(Network *network, const Node *node, Error *error) {
    if (node->input_count != 1 || node->output_count != 1 || node->inputs[0] == NO_INDEX ||
        node->outputs[0] == NO_INDEX) {
        return true;
    }
    const Tensor *from = &network->tensors[node->inputs[0]];
    Tensor *to = &network->tensors[node->outputs[0]];
    to->is_constant |= from->is_constant;
    if (!from->data || !dims_equal(&from->dims, &to->dims)) {
        return true;
    }
    TensorView *source = network_allocate(network, 1, sizeof *source, error);
    if (source) {
        *source = view_whole(node->inputs[0], &from->dims);
        to->source = source;
    }
    return source != NULL;
}

static const char *name_operator(Reader *reader, FlatTable entry, int64_t code, Error *error) {
    if (code == TFLITE_CUSTOM) {
        return read_text(reader, entry, CODE_CUSTOM, error);
    }
    const char *name = tflite_operator_name(code);
    Word numbered = {""};
    text_format(numbered.text, sizeof numbered.text, "operator %" PRId64, code);
    return name ? name : network_text(reader->network, numbered.text, sizeof numbered.text, error);
}

// Only the first graph's tensors are read, so the nodes of the others have none.
static bool read_operator(Reader *reader, FlatTable table, bool is_inner, Error *error) {
    Network *network = reader->network;
    const FlatTable entry =
        flat_table_at(reader->codes, (size_t)flat_number(table, OPERATOR_CODE, WORD, 0));
    const int64_t short_code = flat_number(entry, CODE_SHORT, 1, 0);
    const int64_t long_code = flat_number(entry, CODE_LONG, WORD, 0);
    const int64_t code = long_code > short_code ? long_code : short_code;
    Node node = {
        .name = "", .op_type = name_operator(reader, entry, code, error), .is_inner = is_inner};
    if (!node.op_type || !may_copy(reader, 0, error)) {
        return false;
    }
    if (!is_inner) {
        node.inputs = read_tensor_list(reader, table, OPERATOR_INPUTS, &node.input_count, error);
        node.outputs = read_tensor_list(reader, table, OPERATOR_OUTPUTS, &node.output_count, error);
        if (!node.inputs || !node.outputs || !check_order(reader, &node, error)) {
            return false;
        }
    }
    const FlatTable options = flat_table(table, OPERATOR_OPTIONS);
    if (!slide_check_padding(code, options, error)) {
        return false;
    }
    settle_outputs(&(Operation){network, reader->notes, &node, code, options});
    const bool widens = code == TFLITE_DEQUANTIZE || code == TFLITE_DENSIFY;
    return network_add_node(network, &node, error) &&
           (!widens || pass_on_constant(network, &node, error)) &&
           tflite_add_layer(network, code, options, error) && is_whole(reader, error);
}

static bool read_graphs(Reader *reader, FlatVector graphs, const NetworkSizing *sizing,
                        Error *error) {
    const FlatTable first = flat_table_at(graphs, 0);
    const FlatVector tensors = flat_vector(first, GRAPH_TENSORS, WORD);
    bool ok = is_whole(reader, error) &&
              (reader->notes =
                   network_allocate(reader->network, tensors.count, sizeof(TensorNotes), error));
    for (size_t i = 0; ok && i < tensors.count; i++) {
        ok = read_tensor(reader, flat_table_at(tensors, i), error);
    }
    ok = ok && mark_ends(reader, first, sizing, error) &&
         (reader->was_read = network_allocate(reader->network, tensors.count + 1, 1, error));
    for (size_t i = 0; ok && i < graphs.count; i++) {
        const FlatVector operators = flat_vector(flat_table_at(graphs, i), GRAPH_OPERATORS, WORD);
        for (size_t j = 0; ok && j < operators.count; j++) {
            ok = read_operator(reader, flat_table_at(operators, j), i > 0, error);
        }
    }
    return ok && is_whole(reader, error) &&
           (graphs.count == 1 ||
            network_remark(reader->network, error,
                           "only the first of its %zu subgraphs counts, also in its memory",
                           graphs.count));
}

bool tflite_read(Network *network, const NetworkSizing *sizing, Error *error) {
    Reader reader = {.network = network,
                     .file = {network->bytes, network->size, false},
                     .allowance = MOST_COPIED_PER_BYTE * network->size};
    const FlatTable model = flat_root(&reader.file);
    const int64_t version = flat_number(model, MODEL_VERSION, WORD, 0);
    reader.codes = flat_vector(model, MODEL_CODES, WORD);
    reader.buffers = flat_vector(model, MODEL_BUFFERS, WORD);
    network->format = NETWORK_TFLITE;
    network->sizes = "";
    if (!is_whole(&reader, error)) {
        return false;
    }
    if (version != SCHEMA_VERSION) {
        return fail(error, "it has version %" PRId64 " of TFLite's schema, and only %d is read",
                    version, SCHEMA_VERSION);
    }
    return external_buffers_read(network, model, &reader.external, error) &&
           read_graphs(&reader, flat_vector(model, MODEL_GRAPHS, WORD), sizing, error);
}
