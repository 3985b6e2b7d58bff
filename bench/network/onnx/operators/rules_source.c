// Operators that make a tensor from attributes or from sizes.
#include "network/onnx/step.h"

#include <math.h>

static bool constant(OnnxStep *step) {
    static const char *const lists[] = {"value_int", "value_float", "value_ints", "value_floats"};
    const Onnx__AttributeProto *value = step_attribute(step, "value");
    Tensor *output = step_output(step, 0);
    if (!output) {
        return true;
    }
    if (value && value->t) {
        const char *name = output->name;
        const bool ok =
            onnx_read_tensor(step->reader->network, value->t, output, step->reader->error);
        output->name = name;
        return ok || step_break(step);
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const List list = step_attribute_list(step, lists[i]);
        const Dims dims = {i / 2, {list.count}};
        const ElementType type = i % 2 ? ELEMENT_FP32 : ELEMENT_INT64;
        if (step_attribute(step, lists[i]) && dims_elements(&dims) == list.count &&
            (list.count == 0 || list.type == type)) {
            output->type = type;
            output->data = list.count > 0 ? list.data : "";
            output->is_weight = true;
            return step_set_dims(step, 0, &dims);
        }
    }
    return step_give_up(step, "holds text or a sparse tensor");
}

static bool fill(OnnxStep *step) {
    static const float zero = 0;
    Network *network = step->reader->network;
    const Onnx__AttributeProto *value = step_attribute(step, "value");
    Tensor filling = {
        .name = "", .type = ELEMENT_FP32, .has_dims = true, .is_constant = true, .data = &zero};
    if (value && value->t && !onnx_read_tensor(network, value->t, &filling, step->reader->error)) {
        return step_break(step);
    }
    filling.is_weight = false;
    TensorView view = {.tensor = network->tensor_count};
    step_set_type(step, 0, filling.type);
    if (!step_sizes(step, NULL, 0, &view.dims)) {
        return false;
    }
    if (dims_elements(&filling.dims) != 1 || !step_input(step, 0) || !step_output(step, 0)) {
        return step_misfit(step);
    }
    // A file that was stripped of its weights fills them in like this, to stored sizes.
    step_output(step, 0)->is_weight = step_input(step, 0)->is_weight;
    return (network_add_tensor(network, &filling, step->reader->error) || step_break(step)) &&
           step_set_view(step, 0, &view.dims, &view);
}

static size_t clamped_axis(int64_t axis, size_t rank) {
    axis += axis < 0 ? (int64_t)rank : 0;
    return axis < 0 ? 0 : min_size((size_t)axis, rank);
}

static bool measure(OnnxStep *step) {
    step_set_type(step, 0, ELEMENT_INT64);
    if (!step_require(step, 0)) {
        return false;
    }
    const Dims *from = step_dims(step, 0);
    const size_t first = clamped_axis(step_int(step, "start", 0), from->rank);
    const size_t end = max_size(clamped_axis(step_int(step, "end", MOST_RANK), from->rank), first);
    const bool counts = step_is(step, "Size");
    const Dims dims = {!counts, {end - first}};
    void *values = step_set_dims(step, 0, &dims) ? step_fold(step, 0) : NULL;
    for (size_t i = 0; values && i < dims_elements(&dims); i++) {
        element_store(ELEMENT_INT64, values, i,
                      (double)(counts ? dims_elements(from) : from->at[first + i]));
    }
    return true;
}

static bool range(OnnxStep *step) {
    double start_end_step[3];
    for (size_t i = 0; i < COUNT_OF(start_end_step); i++) {
        List one;
        if (!step_list(step, NULL, i, &one)) {
            return false;
        }
        if (one.count != 1) {
            return step_misfit(step);
        }
        start_end_step[i] = list_real(&one, 0);
    }
    const double start = start_end_step[0];
    const double stride = start_end_step[2];
    const Dims dims = {1, {size_from(fmax(ceil((start_end_step[1] - start) / stride), 0))}};
    void *values = step_set_dims(step, 0, &dims) ? step_fold(step, 0) : NULL;
    for (size_t i = 0; values && i < dims.at[0]; i++) {
        element_store(step_output(step, 0)->type, values, i, start + (double)i * stride);
    }
    return true;
}

static bool generate(OnnxStep *step) {
    const bool is_like = step_input(step, 0) != NULL;
    const ElementType type = is_like ? step_input(step, 0)->type : ELEMENT_FP32;
    step_set_type(step, 0, element_type_of(step_int(step, "dtype", type)));
    if (step_output(step, 0)) {
        step_output(step, 0)->is_constant = step_is(step, "EyeLike");
    }
    Dims dims;
    return is_like ? step_require(step, 0) && step_set_dims(step, 0, step_dims(step, 0))
                   : step_sizes(step, "shape", 0, &dims) && step_set_dims(step, 0, &dims);
}

static bool taper(OnnxStep *step) {
    Dims dims;
    step_set_type(step, 0, element_type_of(step_int(step, "output_datatype", ELEMENT_FP32)));
    return step_sizes(step, NULL, 0, &dims) && step_set_dims(step, 0, &dims);
}

const RuleEntry source_rules[] = {
    {"Constant", constant, 0, false},
    {"ConstantOfShape", fill, 0, false},
    {"Shape Size", measure, 0, false},
    {"Range", range, 0, false},
    {"RandomNormal RandomUniform RandomNormalLike RandomUniformLike Bernoulli EyeLike", generate, 0,
     false},
    {"HannWindow HammingWindow BlackmanWindow", taper, 1, false},
    {NULL, NULL, 0, false},
};
