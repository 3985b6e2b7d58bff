#include "network/onnx/op.h"

#include "support/text.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_FOLDED = 1 << 22, // after which only what could be a list of sizes is worked out
    MOST_SOURCES = 32      // in a chain of rearranged constants
};

bool op_abort(OnnxOp *op) {
    op->reader->aborted = op->gave_up = true;
    return false;
}

bool op_refuse(OnnxOp *op, const char *format, ...) {
    char fault[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    if (!op->gave_up) {
        error_set(op->reader->error, STATUS_ERROR, "%.60s '%.100s' %s", op->node.op_type,
                  node_name(op->message), fault);
        op_abort(op);
    }
    return false;
}

bool op_give_up(OnnxOp *op, const char *format, ...) {
    if (op->gave_up) {
        return false;
    }
    char why[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    op->gave_up = true;
    op->cause = network_label(op->reader->network, op->reader->error, "%.60s '%.200s' %s",
                              op->node.op_type, node_name(op->message), why);
    return op->cause ? false : op_abort(op);
}

bool op_needs_a_run(OnnxOp *op) {
    op->reader->network->needs_a_run |= !op->gave_up;
    return op_give_up(op, "has sizes that only a run can tell");
}

bool op_misfit(OnnxOp *op) {
    char sizes[256] = "";
    for (size_t i = 0; i < 4; i++) {
        if (op_dims(op, i)) {
            text_append(sizes, sizeof sizes, "%s%s", sizes[0] ? ", " : "",
                        dims_text(op_dims(op, i)).text);
        }
    }
    op->misfits |= !op->gave_up;
    return sizes[0] ? op_give_up(op, "does not fit its inputs of %s", sizes)
                    : op_give_up(op, "does not fit its inputs");
}

static Tensor *tensor_among(const OnnxOp *op, const size_t *tensors, size_t count, size_t index) {
    const bool is_there = index < count && tensors[index] != NO_INDEX;
    return is_there ? &op->reader->network->tensors[tensors[index]] : NULL;
}

Tensor *op_input(const OnnxOp *op, size_t input) {
    return tensor_among(op, op->node.inputs, op->node.input_count, input);
}

Tensor *op_output(const OnnxOp *op, size_t output) {
    return tensor_among(op, op->node.outputs, op->node.output_count, output);
}

const Dims *op_dims(const OnnxOp *op, size_t input) {
    const Tensor *tensor = op_input(op, input);
    return tensor && tensor->has_dims ? &tensor->dims : NULL;
}

Dims op_require(OnnxOp *op, size_t input) {
    const Tensor *tensor = op_input(op, input);
    if (!tensor) {
        op_give_up(op, "lacks an input");
    } else if (tensor->has_dims) {
        return tensor->dims;
    } else if (tensor->unknown_since && !op->gave_up) {
        op->cause = tensor->unknown_since;
        op->gave_up = true;
    } else {
        op_needs_a_run(op);
    }
    return (Dims){0};
}

bool op_has_values(const OnnxOp *op, size_t input) {
    const Tensor *tensor = op_input(op, input);
    return tensor && tensor->has_dims && tensor->data && element_types[tensor->type].is_readable;
}

double op_value(const OnnxOp *op, size_t input, size_t index) {
    return element_value(op_input(op, input)->type, op_input(op, input)->data, index);
}

double op_scalar(const OnnxOp *op, size_t input) {
    const bool is_one = op_has_values(op, input) && dims_elements(op_dims(op, input)) == 1;
    return is_one ? op_value(op, input, 0) : NAN;
}

TensorView op_view(const OnnxOp *op, size_t input) {
    return view_whole(op->node.inputs[input], op_dims(op, input));
}

size_t op_note_packing(const OnnxOp *op, size_t input) {
    Tensor *weights = op_input(op, input);
    const int64_t bits = op_int(op, "bits", 4);
    if (!weights || weights->type != ELEMENT_UINT8 || bits < 1 || bits > 8) {
        return 1;
    }
    return weights->packing = (size_t)(8 / bits);
}

size_t op_output_index(const OnnxOp *op) {
    return op->node.output_count > 0 ? op->node.outputs[0] : NO_INDEX;
}

void op_set_type(const OnnxOp *op, size_t output, ElementType type) {
    if (op_output(op, output) && !op->gave_up) {
        op_output(op, output)->type = type;
    }
}

bool op_set_dims(OnnxOp *op, size_t output, const Dims *dims) {
    Tensor *tensor = op_output(op, output);
    if (!dims_are_possible(dims)) {
        op_give_up(op,
                   "would have a negative size, more than %d dimensions or more than 2^48 elements",
                   MOST_RANK);
    }
    if (tensor && !op->gave_up) {
        tensor->dims = *dims;
        tensor->has_dims = true;
    }
    return !op->gave_up;
}

size_t op_fold(OnnxOp *op, size_t output) {
    OnnxReader *reader = op->reader;
    Tensor *tensor = op->folded = op_output(op, output);
    if (op->gave_up || !tensor || !tensor->has_dims || !element_types[tensor->type].is_readable) {
        return 0;
    }
    const size_t count = dims_elements(&tensor->dims);
    if (count > (reader->folded < MOST_FOLDED ? MOST_FOLDED_AT_ONCE : 2 * MOST_RANK)) {
        return 0;
    }
    reader->folded += count;
    tensor->is_constant = true;
    tensor->data = network_allocate(reader->network, tensor_bytes(tensor), 1, reader->error);
    return tensor->data ? count : op_abort(op);
}

void op_store(const OnnxOp *op, size_t index, double value) {
    element_store(op->folded->type, (void *)op->folded->data, index, value);
}

static size_t chain_length(const Network *network, const Tensor *tensor) {
    size_t length = 0;
    for (; tensor->source; tensor = &network->tensors[tensor->source->tensor]) {
        length++;
    }
    return length;
}

bool op_set_view(OnnxOp *op, size_t output, const Dims *dims, const TensorView *view) {
    Network *network = op->reader->network;
    Tensor *tensor = op_output(op, output);
    const Tensor *from = &network->tensors[view->tensor];
    if (!op_set_dims(op, output, dims) || !tensor || !network_has_values(network, view->tensor)) {
        return !op->gave_up;
    }
    for (size_t i = 0, count = from->data ? op_fold(op, output) : 0; i < count; i++) {
        op_store(op, i, element_value(from->type, from->data, view_position(view, i)));
    }
    const ElementTypeInfo *to = &element_types[tensor->type];
    const bool keeps_values =
        tensor->type == from->type || (to->is_real && to->bits > element_types[from->type].bits);
    return tensor->data || !keeps_values || chain_length(network, from) == MOST_SOURCES ||
           network_set_source(network, tensor, view, op->reader->error) || op_abort(op);
}

bool op_add_layer(OnnxOp *op, Layer layer) {
    Network *network = op->reader->network;
    layer.node = network->node_count; // the node is added after its rule has run
    return !op->gave_up && (network_add_layer(network, &layer, op->reader->error) || op_abort(op));
}
