// Operators that make a tensor from attributes or from sizes.
#include "network/onnx/operators/operators.h"

#include <math.h>

static bool constant(OnnxOp *op) {
    static const char *const lists[] = {"value_int", "value_float", "value_ints", "value_floats"};
    const Onnx__AttributeProto *value = op_attribute(op, "value");
    Tensor *output = op_output(op, 0);
    if (!output) {
        return true;
    }
    if (value && value->t) {
        const char *name = output->name;
        const bool ok = onnx_read_tensor(op->reader->network, value->t, output, op->reader->error);
        output->name = name;
        return ok || op_abort(op);
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const NumberList list = op_attribute_list(op, lists[i]);
        const Dims dims = {i / 2, {list.count}};
        const ElementType type = i % 2 ? ELEMENT_FP32 : ELEMENT_INT64;
        if (op_attribute(op, lists[i]) && dims_elements(&dims) == list.count &&
            (list.count == 0 || list.type == type)) {
            output->type = type;
            output->data = list.count > 0 ? list.data : "";
            output->is_weight = true;
            return op_set_dims(op, 0, &dims);
        }
    }
    return op_give_up(op, "holds text or a sparse tensor");
}

static bool fill(OnnxOp *op) {
    static const float zero = 0;
    Network *network = op->reader->network;
    const Onnx__AttributeProto *value = op_attribute(op, "value");
    Tensor filling = {
        .name = "", .type = ELEMENT_FP32, .has_dims = true, .is_constant = true, .data = &zero};
    if (value && value->t && !onnx_read_tensor(network, value->t, &filling, op->reader->error)) {
        return op_abort(op);
    }
    filling.is_weight = false;
    op_set_type(op, 0, filling.type);
    const TensorView view = {network->tensor_count, .dims = op_sizes(op, NULL, 0)};
    if (op->gave_up || dims_elements(&filling.dims) != 1 || !op_input(op, 0) || !op_output(op, 0)) {
        return op_misfit(op);
    }
    // A file that was stripped of its weights fills them in like this, to stored sizes.
    op_output(op, 0)->is_weight = op_input(op, 0)->is_weight;
    return (network_add_tensor(network, &filling, op->reader->error) || op_abort(op)) &&
           op_set_view(op, 0, &view.dims, &view);
}

static size_t clamped_axis(int64_t axis, size_t rank) {
    axis += axis < 0 ? (int64_t)rank : 0;
    return axis < 0 ? 0 : min_size((size_t)axis, rank);
}

static bool measure(OnnxOp *op) {
    op_set_type(op, 0, ELEMENT_INT64);
    const Dims from = op_require(op, 0);
    const size_t first = clamped_axis(op_int(op, "start", 0), from.rank);
    const size_t end = max_size(clamped_axis(op_int(op, "end", MOST_RANK), from.rank), first);
    const bool counts = op_is(op, "Size");
    op_set_dims(op, 0, &(Dims){!counts, {end - first}});
    for (size_t i = 0, count = op_fold(op, 0); i < count; i++) {
        op_store(op, i, (double)(counts ? dims_elements(&from) : from.at[first + i]));
    }
    return true;
}

static double one_number(OnnxOp *op, size_t input) {
    const NumberList list = op_list(op, NULL, input);
    return list.count == 1 ? list_real(&list, 0) : op_misfit(op);
}

static bool range(OnnxOp *op) {
    const double start = one_number(op, 0);
    const double end = one_number(op, 1);
    const double stride = one_number(op, 2);
    op_set_dims(op, 0, &(Dims){1, {size_from(fmax(ceil((end - start) / stride), 0))}});
    for (size_t i = 0, count = op_fold(op, 0); i < count; i++) {
        op_store(op, i, start + (double)i * stride);
    }
    return true;
}

static bool generate(OnnxOp *op) {
    const Tensor *like = op_input(op, 0);
    op_set_type(op, 0, element_type_of(op_int(op, "dtype", like ? like->type : ELEMENT_FP32)));
    if (op_output(op, 0)) {
        op_output(op, 0)->is_constant = op_is(op, "EyeLike");
    }
    const Dims dims = like ? op_require(op, 0) : op_sizes(op, "shape", 0);
    return op_set_dims(op, 0, &dims);
}

static bool window_function(OnnxOp *op) {
    op_set_type(op, 0, element_type_of(op_int(op, "output_datatype", ELEMENT_FP32)));
    const Dims dims = op_sizes(op, NULL, 0);
    return op_set_dims(op, 0, &dims);
}

const OnnxOperator source_operators[] = {
    {"Constant", constant, 0, false},
    {"ConstantOfShape", fill, 0, false},
    {"Shape Size", measure, 0, false},
    {"Range", range, 0, false},
    {"RandomNormal RandomUniform RandomNormalLike RandomUniformLike Bernoulli EyeLike", generate, 0,
     false},
    {"HannWindow HammingWindow BlackmanWindow", window_function, 1, false},
    {0},
};
