// Operators that keep their input's sizes, broadcast them, or reduce them.
#include "network/onnx/arithmetic.h"

#include <math.h>

static double broadcast_value(const OnnxStep *step, size_t input, const Dims *dims, size_t index) {
    const TensorView own = step_view(step, input);
    const TensorView wide = view_broadcast(&own, dims);
    return step_value(step, input, view_position(&wide, index));
}

static double element_of(const OnnxStep *step, Fold fold, const Dims *dims, size_t index) {
    double value = broadcast_value(step, 0, dims, index);
    if (fold == FOLD_NOTHING) {
        return broadcast_value(step, value != 0 ? 1 : 2, dims, index);
    }
    for (size_t i = 1; i < step->node.input_count; i++) {
        value = fold_two(step, fold, value, broadcast_value(step, i, dims, index));
    }
    return fold_one(fold, value);
}

static bool elementwise(OnnxStep *step) {
    const Fold fold = fold_of(step);
    const bool chooses = step_is(step, "Where") && step->node.input_count == 3;
    // Before version 7, the second operand was lined up with an axis of the first.
    const bool lined_up = step_int(step, "broadcast", 0) && step_attribute(step, "axis");
    bool has_values = (fold != FOLD_NOTHING || chooses) && !lined_up;
    if (fold >= FOLD_EQUAL && fold <= FOLD_NAN) {
        step_set_type(step, 0, ELEMENT_BOOL);
    } else if (chooses && step_input(step, 1)) {
        step_set_type(step, 0, step_input(step, 1)->type);
    }
    Dims dims = {0};
    for (size_t i = 0; i < (lined_up ? 1 : max_size(step->node.input_count, 1)); i++) {
        if (!step_require(step, i)) {
            return false;
        }
        if (!dims_broadcast(&dims, step_dims(step, i))) {
            return step_misfit(step);
        }
        has_values &= step_has_values(step, i);
    }
    if (!step_set_dims(step, 0, &dims)) {
        return false;
    }
    void *values = has_values && step->node.input_count <= MOST_RANK ? step_fold(step, 0) : NULL;
    for (size_t i = 0; values && i < dims_elements(&dims); i++) {
        element_store(step_output(step, 0)->type, values, i, element_of(step, fold, &dims, i));
    }
    return true;
}

static bool same_sizes(OnnxStep *step) {
    return step_set_dims(step, 0, step_dims(step, 0));
}

static bool test_each(OnnxStep *step) {
    step_set_type(step, 0, ELEMENT_BOOL);
    return same_sizes(step);
}

static double clip_bound(OnnxStep *step, const char *attribute, size_t input, double otherwise) {
    List bound;
    if (!step_list(step, attribute, input, &bound)) {
        return NAN;
    }
    return bound.count > 0 ? list_real(&bound, 0) : otherwise;
}

static bool clip(OnnxStep *step) {
    const double least = step_has_values(step, 0) ? clip_bound(step, "min", 1, -INFINITY) : NAN;
    const double most = isnan(least) ? NAN : clip_bound(step, "max", 2, INFINITY);
    void *values = same_sizes(step) && !isnan(most) ? step_fold(step, 0) : NULL;
    for (size_t i = 0; values && i < dims_elements(step_dims(step, 0)); i++) {
        element_store(step_output(step, 0)->type, values, i,
                      fmin(fmax(step_value(step, 0, i), least), most));
    }
    return true;
}

static bool dropout(OnnxStep *step) {
    step_set_type(step, 1, ELEMENT_BOOL);
    return same_sizes(step) && step_set_dims(step, 1, step_dims(step, 0));
}

static bool quantise(OnnxStep *step) {
    const ElementType wanted = element_type_of(step_int(step, "output_dtype", 0));
    const Tensor *like = step_input(step, step_is(step, "QuantizeLinear") ? 2 : 1);
    const ElementType otherwise = like ? like->type : ELEMENT_UINT8;
    step_set_type(step, 0, wanted ? wanted : otherwise);
    return same_sizes(step);
}

static bool quantise_dynamically(OnnxStep *step) {
    const Dims scalar = {0};
    step_set_type(step, 0, ELEMENT_UINT8);
    step_set_type(step, 2, ELEMENT_UINT8);
    return same_sizes(step) && step_set_dims(step, 1, &scalar) && step_set_dims(step, 2, &scalar);
}

// Each operand is followed by its scale and its zero point.
static bool quantised_pair(OnnxStep *step) {
    Dims dims = *step_dims(step, 0);
    return step_require(step, 3) &&
           (dims_broadcast(&dims, step_dims(step, 3)) ? step_set_dims(step, 0, &dims)
                                                      : step_misfit(step));
}

static bool batch_normalisation(OnnxStep *step) {
    for (size_t i = 1; i < step->node.output_count; i++) {
        step_set_dims(step, i, step_dims(step, 1));
    }
    return same_sizes(step);
}

// After the result come the mean and the inverse deviation, and then the sum with the skip.
static bool layer_normalisation(OnnxStep *step) {
    Dims moments = *step_dims(step, 0);
    size_t axis = 0;
    if (!axis_among(step_int(step, "axis", -1), moments.rank, &axis)) {
        return step_misfit(step);
    }
    for (; axis < moments.rank; axis++) {
        moments.at[axis] = 1;
    }
    return same_sizes(step) && step_set_dims(step, 1, &moments) &&
           step_set_dims(step, 2, &moments) && step_set_dims(step, 3, step_dims(step, 0));
}

static bool split_and_gate(OnnxStep *step) {
    Dims dims = *step_dims(step, 0);
    if (dims.rank == 0) {
        return step_misfit(step);
    }
    dims.at[dims.rank - 1] /= 2;
    return step_set_dims(step, 0, &dims);
}

static void fold_reduction(OnnxStep *step) {
    const Fold fold = fold_of(step);
    const Tensor *output = step_output(step, 0);
    const size_t count = dims_elements(step_dims(step, 0));
    const bool foldable = fold != FOLD_NOTHING && step_has_values(step, 0) && output &&
                          dims_elements(&output->dims) == 1 && count > 0 &&
                          count <= MOST_FOLDED_AT_ONCE;
    void *values = foldable ? step_fold(step, 0) : NULL;
    if (values) {
        double value = step_value(step, 0, 0);
        for (size_t i = 1; i < count; i++) {
            value = fold_two(step, fold, value, step_value(step, 0, i));
        }
        element_store(output->type, values, 0, value);
    }
}

static bool reduce(OnnxStep *step) {
    const Dims *from = step_dims(step, 0);
    const bool finds_index = step_is(step, "ArgMax ArgMin");
    List axes;
    if (!step_list(step, finds_index ? "axis" : "axes", 1, &axes)) {
        return false;
    }
    const bool all = axes.count == 0 && !finds_index && !step_int(step, "noop_with_empty_axes", 0);
    bool reduced[MOST_RANK] = {finds_index && axes.count == 0};
    if (!axes_among(&axes, from->rank, reduced)) {
        return step_misfit(step);
    }
    Dims dims = {0};
    for (size_t i = 0; i < from->rank; i++) {
        if (!all && !reduced[i]) {
            dims_append(&dims, from->at[i]);
        } else if (step_int(step, "keepdims", 1)) {
            dims_append(&dims, 1);
        }
    }
    if (finds_index) {
        step_set_type(step, 0, ELEMENT_INT64);
    }
    step_set_dims(step, 0, &dims);
    fold_reduction(step);
    return true;
}

const RuleEntry elementwise_rules[] = {
    {"Add Sub Mul Div Mod Pow Min Max Sum Mean And Or Xor Not Equal Less LessOrEqual Greater "
     "GreaterOrEqual Where IsNaN Neg Abs Sign Relu Floor Ceil Round Sqrt Reciprocal BitShift "
     "BitwiseAnd BitwiseOr BitwiseXor",
     elementwise, 0, false},
    {"Acos Acosh Asin Asinh Atan Atanh Cos Cosh Sin Sinh Tan Tanh Exp Expm1 Log Log1p Erf "
     "BitwiseNot Celu Elu "
     "Selu Gelu Mish Swish PRelu LeakyRelu ThresholdedRelu Sigmoid HardSigmoid HardSwish Shrink "
     "Softplus Softsign Softmax LogSoftmax Hardmax CumSum CumProd LogCumSumExp SwiGLU GeGLU Trilu "
     "ReverseSequence Scatter "
     "ScatterElements ScatterND TensorScatter LRN LpNormalization InstanceNormalization "
     "GroupNormalization MeanVarianceNormalization RMSNormalization RotaryEmbedding ImageScaler "
     "Affine ScaledTanh Scaler Normalizer Binarizer Imputer FastGelu BiasGelu QuickGelu BiasAdd "
     "BiasSoftmax GroupNorm SkipGroupNorm QLinearSigmoid QLinearLeakyRelu QLinearSoftmax Inverse",
     same_sizes, 1, false},
    {"IsInf", test_each, 1, false},
    {"Clip", clip, 1, false},
    {"Dropout BiasDropout", dropout, 1, false},
    {"QuantizeLinear DequantizeLinear", quantise, 1, false},
    {"DynamicQuantizeLinear", quantise_dynamically, 1, false},
    {"QLinearAdd QLinearMul", quantised_pair, 1, false},
    {"BatchNormalization", batch_normalisation, 2, false},
    {"LayerNormalization SimplifiedLayerNormalization SkipLayerNormalization "
     "SkipSimplifiedLayerNormalization",
     layer_normalisation, 1, false},
    {"BiasSplitGelu", split_and_gate, 1, false},
    {"ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum "
     "ReduceLogSumExp ReduceSumSquare ArgMax ArgMin",
     reduce, 1, false},
    {NULL, NULL, 0, false},
};
