#include "network/onnx/step.h"

#include "support/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_FOLDED = 1 << 22, // after which only what could be a list of sizes is worked out
    MOST_SOURCES = 32      // in a chain of rearranged constants
};

bool step_break(OnnxStep *step) {
    step->broken = true;
    return false;
}

bool step_give_up(OnnxStep *step, const char *format, ...) {
    char why[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    char cause[MOST_NAME_BYTES];
    text_format(cause, sizeof cause, "%.60s '%.200s' %s", step->node.op_type,
                onnx_node_name(step->message), why);
    step->cause = network_label(step->reader->network, cause, step->reader->error);
    return step->cause ? false : step_break(step);
}

bool step_needs_a_run(OnnxStep *step) {
    step->reader->network->needs_a_run = true;
    return step_give_up(step, "has sizes that only a run can tell");
}

bool step_misfit(OnnxStep *step) {
    char sizes[256] = "";
    for (size_t i = 0; i < min_size(step->node.input_count, 4); i++) {
        if (step_dims(step, i)) {
            text_append(sizes, sizeof sizes, "%s%s", sizes[0] ? ", " : " of ",
                        dims_text(step_dims(step, i)).text);
        }
    }
    step->misfits = true;
    return step_give_up(step, "does not fit its inputs%s", sizes);
}

bool step_is(const OnnxStep *step, const char *operators) {
    return text_has_word(operators, step->node.op_type) && !strchr(step->node.op_type, ' ');
}

static Tensor *tensor_among(const OnnxStep *step, const size_t *tensors, size_t count,
                            size_t index) {
    return index < count && tensors[index] != NO_INDEX
               ? &step->reader->network->tensors[tensors[index]]
               : NULL;
}

const Tensor *step_input(const OnnxStep *step, size_t input) {
    return tensor_among(step, step->node.inputs, step->node.input_count, input);
}

Tensor *step_output(const OnnxStep *step, size_t output) {
    return tensor_among(step, step->node.outputs, step->node.output_count, output);
}

const Dims *step_dims(const OnnxStep *step, size_t input) {
    const Tensor *tensor = step_input(step, input);
    return tensor && tensor->has_dims ? &tensor->dims : NULL;
}

bool step_require(OnnxStep *step, size_t input) {
    const Tensor *tensor = step_input(step, input);
    if (!tensor) {
        return step_give_up(step, "lacks an input");
    }
    if (!tensor->has_dims) {
        step->cause = tensor->unknown_since;
    }
    return tensor->has_dims || (!step->cause && step_needs_a_run(step));
}

bool step_has_values(const OnnxStep *step, size_t input) {
    const Tensor *tensor = step_input(step, input);
    return tensor && tensor->has_dims && tensor->data && element_types[tensor->type].is_readable;
}

double step_value(const OnnxStep *step, size_t input, size_t index) {
    const Tensor *tensor = step_input(step, input);
    return element_value(tensor->type, tensor->data, index);
}

TensorView step_view(const OnnxStep *step, size_t input) {
    return view_whole(step->node.inputs[input], step_dims(step, input));
}

size_t step_note_packing(const OnnxStep *step, size_t input) {
    Tensor *weights = tensor_among(step, step->node.inputs, step->node.input_count, input);
    const int64_t bits = step_int(step, "bits", 4);
    if (!weights || weights->type != ELEMENT_UINT8 || bits < 1 || bits > 8) {
        return 1;
    }
    return weights->packing = (size_t)(8 / bits);
}

size_t step_output_index(const OnnxStep *step) {
    return step->node.output_count > 0 ? step->node.outputs[0] : NO_INDEX;
}

void step_set_type(const OnnxStep *step, size_t output, ElementType type) {
    if (step_output(step, output)) {
        step_output(step, output)->type = type;
    }
}

bool step_set_dims(OnnxStep *step, size_t output, const Dims *dims) {
    Tensor *tensor = step_output(step, output);
    if (!dims_are_possible(dims)) {
        return step_give_up(step,
                            "would have a negative size, more than %d dimensions or more "
                            "than 2^48 elements",
                            MOST_RANK);
    }
    if (tensor) {
        tensor->dims = *dims;
        tensor->has_dims = true;
    }
    return true;
}

void *step_fold(OnnxStep *step, size_t output) {
    Reader *reader = step->reader;
    Tensor *tensor = step_output(step, output);
    if (!tensor || !tensor->has_dims || !element_types[tensor->type].is_readable) {
        return NULL;
    }
    const size_t count = dims_elements(&tensor->dims);
    if (count > (reader->folded < MOST_FOLDED ? MOST_FOLDED_AT_ONCE : 2 * MOST_RANK)) {
        return NULL;
    }
    reader->folded += count;
    void *values = network_allocate(reader->network, tensor_bytes(tensor), 1, reader->error);
    step->broken |= !values;
    tensor->data = values;
    tensor->is_constant = true;
    return values;
}

static size_t chain_length(const Network *network, const Tensor *tensor) {
    size_t length = 0;
    for (; tensor->source; tensor = &network->tensors[tensor->source->tensor]) {
        length++;
    }
    return length;
}

bool step_set_view(OnnxStep *step, size_t output, const Dims *dims, const TensorView *view) {
    Network *network = step->reader->network;
    Tensor *tensor = step_output(step, output);
    const Tensor *from = &network->tensors[view->tensor];
    if (!step_set_dims(step, output, dims)) {
        return false;
    }
    if (!tensor || !network_has_values(network, view->tensor)) {
        return true;
    }
    void *values = from->data ? step_fold(step, output) : NULL;
    for (size_t i = 0, count = dims_elements(dims); values && i < count; i++) {
        element_store(tensor->type, values, i,
                      element_value(from->type, from->data, view_position(view, i)));
    }
    const ElementTraits *to = &element_types[tensor->type];
    const bool keeps_values =
        tensor->type == from->type || (to->is_real && to->bits > element_types[from->type].bits);
    if (values || !keeps_values || chain_length(network, from) == MOST_SOURCES) {
        return true;
    }
    TensorView *source = network_allocate(network, 1, sizeof *source, step->reader->error);
    if (!source) {
        return step_break(step);
    }
    *source = *view;
    tensor->source = source;
    return true;
}

bool step_add_layer(OnnxStep *step, Layer *layer) {
    Network *network = step->reader->network;
    layer->node = network->node_count; // the node is added after its rule has run
    return network_add_layer(network, layer, step->reader->error) || step_break(step);
}
