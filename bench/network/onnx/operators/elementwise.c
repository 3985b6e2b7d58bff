// Operators that keep their input's sizes, broadcast them, or reduce them.
#include "network/onnx/operators/operators.h"

#include <math.h>

// An integer's quotient is cut when it is stored.
static double divide(double a, double b) {
    return a / b;
}

static double add(double a, double b) {
    return a + b;
}

static double subtract(double a, double b) {
    return a - b;
}

static double multiply(double a, double b) {
    return a * b;
}

// With the divisor's sign, where fmod has the dividend's.
static double modulo(double a, double b) {
    a = fmod(a, b);
    return a != 0 && (a < 0) != (b < 0) ? a + b : a;
}

static double sign(double a) {
    return order_of(a, 0);
}

enum {
    IF_LESS = 1,
    IF_EQUAL = 2,
    IF_GREATER = 4,
    IF_NAN = 8
};

// The arithmetic that is worked out on constants, because sizes are computed with it.
typedef struct {
    const char *operators;
    double (*binary)(double, double);
    double (*unary)(double);
    unsigned true_if; // of a comparison, with 0 where there is one input
    bool has_left;    // its one input is the second operand of `binary`, and `left` the first
    double left;
} Folding;

static const Folding foldings[] = {
    {"Add Sum ReduceSum", .binary = add},
    {"Sub", .binary = subtract},
    {"Mul And ReduceProd", .binary = multiply},
    {"Div", .binary = divide},
    {"Mod", .binary = modulo},
    {"Pow", .binary = pow},
    {"Min ReduceMin", .binary = fmin},
    {"Max Or ReduceMax", .binary = fmax},
    {"Neg", multiply, .left = -1, .has_left = true},
    {"Reciprocal", divide, .left = 1, .has_left = true},
    {"Relu", fmax, .left = 0, .has_left = true},
    {"Abs", .unary = fabs},
    {"Sign", .unary = sign},
    {"Floor", .unary = floor},
    {"Ceil", .unary = ceil},
    {"Round", .unary = nearbyint},
    {"Sqrt", .unary = sqrt},
    {"Equal Not", .true_if = IF_EQUAL},
    {"Less", .true_if = IF_LESS},
    {"LessOrEqual", .true_if = IF_LESS | IF_EQUAL},
    {"Greater", .true_if = IF_GREATER},
    {"GreaterOrEqual", .true_if = IF_GREATER | IF_EQUAL},
    {"Xor", .true_if = IF_LESS | IF_GREATER | IF_NAN},
    {"IsNaN", .true_if = IF_NAN},
    {0},
};

// Its `operators` is NULL where there is none.
static Folding folding_of(const OnnxOp *op) {
    const Folding *row = foldings;
    while (row->operators && !op_is(op, row->operators)) {
        row++;
    }
    return row->binary == modulo && op_int(op, "fmod", 0) ? (Folding){"Mod", .binary = fmod} : *row;
}

static double broadcast_value(const OnnxOp *op, size_t input, const Dims *dims, size_t index) {
    const TensorView own = op_view(op, input);
    const TensorView wide = view_broadcast(&own, dims);
    return op_value(op, input, view_position(&wide, index));
}

static double element_of(const OnnxOp *op, const Folding *fold, const Dims *dims, size_t index) {
    double a = broadcast_value(op, 0, dims, index);
    if (!fold->operators) {
        return broadcast_value(op, a != 0 ? 1 : 2, dims, index); // of Where
    }
    if (fold->true_if) {
        const double b = op->node.input_count > 1 ? broadcast_value(op, 1, dims, index) : 0;
        return (fold->true_if & (isunordered(a, b) ? IF_NAN : IF_LESS << (1 + order_of(a, b)))) !=
               0;
    }
    if (fold->unary || fold->has_left) {
        return fold->unary ? fold->unary(a) : fold->binary(fold->left, a);
    }
    for (size_t i = 1; i < op->node.input_count; i++) {
        a = fold->binary(a, broadcast_value(op, i, dims, index));
    }
    return a;
}

static bool elementwise(OnnxOp *op) {
    const Folding fold = folding_of(op);
    const bool chooses = op_is(op, "Where") && op->node.input_count == 3;
    // Before version 7, the second operand was lined up with an axis of the first.
    const bool lined_up = op_int(op, "broadcast", 0) && op_attribute(op, "axis");
    bool folds = (fold.operators || chooses) && !lined_up && op->node.input_count <= MOST_RANK;
    if (fold.true_if) {
        op_set_type(op, 0, ELEMENT_BOOL);
    } else if (chooses && op_input(op, 1)) {
        op_set_type(op, 0, op_input(op, 1)->type);
    }
    Dims dims = {0};
    for (size_t i = 0; i < (lined_up ? 1 : max_size(op->node.input_count, 1)); i++) {
        const Dims own = op_require(op, i);
        if (!dims_broadcast(&dims, &own)) {
            return op_misfit(op);
        }
        folds &= op_has_values(op, i);
    }
    op_set_dims(op, 0, &dims);
    for (size_t i = 0, count = folds ? op_fold(op, 0) : 0; i < count; i++) {
        op_store(op, i, element_of(op, &fold, &dims, i));
    }
    return true;
}

static bool same_sizes(OnnxOp *op) {
    return op_set_dims(op, 0, op_dims(op, 0));
}

static bool test_each(OnnxOp *op) {
    op_set_type(op, 0, ELEMENT_BOOL);
    return same_sizes(op);
}

// A bound that is left out is NaN, which fmin and fmax pass over.
static bool clip(OnnxOp *op) {
    if (same_sizes(op) && op_has_values(op, 0)) {
        const NumberList least = op_list(op, "min", 1);
        const NumberList most = op_list(op, "max", 2);
        for (size_t i = 0, count = op_fold(op, 0); i < count; i++) {
            op_store(op, i,
                     fmin(fmax(op_value(op, 0, i), list_real(&least, 0)), list_real(&most, 0)));
        }
    }
    return true;
}

static bool dropout(OnnxOp *op) {
    op_set_type(op, 1, ELEMENT_BOOL);
    return same_sizes(op) && op_set_dims(op, 1, op_dims(op, 0));
}

static bool quantise(OnnxOp *op) {
    const ElementType wanted = element_type_of(op_int(op, "output_dtype", 0));
    const Tensor *like = op_input(op, op_is(op, "QuantizeLinear") ? 2 : 1);
    const ElementType otherwise = like ? like->type : ELEMENT_UINT8;
    op_set_type(op, 0, wanted ? wanted : otherwise);
    return same_sizes(op);
}

static bool quantise_dynamically(OnnxOp *op) {
    const Dims scalar = {0};
    op_set_type(op, 0, ELEMENT_UINT8);
    op_set_type(op, 2, ELEMENT_UINT8);
    return same_sizes(op) && op_set_dims(op, 1, &scalar) && op_set_dims(op, 2, &scalar);
}

// Each operand is followed by its scale and its zero point.
static bool quantised_pair(OnnxOp *op) {
    Dims dims = op_require(op, 3);
    return dims_broadcast(&dims, op_dims(op, 0)) ? op_set_dims(op, 0, &dims) : op_misfit(op);
}

static bool batch_normalisation(OnnxOp *op) {
    for (size_t i = 1; i < op->node.output_count; i++) {
        op_set_dims(op, i, op_dims(op, 1));
    }
    return same_sizes(op);
}

// After the result come the mean and the inverse deviation, and then the sum with the skip.
static bool layer_normalisation(OnnxOp *op) {
    Dims moments = *op_dims(op, 0);
    for (size_t i = op_axis(op, op_int(op, "axis", -1), moments.rank); i < moments.rank; i++) {
        moments.at[i] = 1;
    }
    return same_sizes(op) && op_set_dims(op, 1, &moments) && op_set_dims(op, 2, &moments) &&
           op_set_dims(op, 3, op_dims(op, 0));
}

static bool split_and_gate(OnnxOp *op) {
    Dims dims = *op_dims(op, 0);
    if (dims.rank == 0) {
        return op_misfit(op);
    }
    dims.at[dims.rank - 1] /= 2;
    return op_set_dims(op, 0, &dims);
}

static bool reduce(OnnxOp *op) {
    const Dims *from = op_dims(op, 0);
    const bool finds_index = op_is(op, "ArgMax ArgMin");
    const NumberList axes = op_list(op, finds_index ? "axis" : "axes", 1);
    unsigned reduced = op_axes(op, &axes, from->rank);
    if (axes.count == 0 && (finds_index || !op_int(op, "noop_with_empty_axes", 0))) {
        reduced = finds_index ? 1 : ~0U;
    }
    Dims dims = {0};
    for (size_t i = 0; i < from->rank; i++) {
        if (!(reduced >> i & 1) || op_int(op, "keepdims", 1)) {
            dims_append(&dims, reduced >> i & 1 ? 1 : from->at[i]);
        }
    }
    op_set_type(op, 0, finds_index ? ELEMENT_INT64 : op_input(op, 0)->type);
    op_set_dims(op, 0, &dims);
    const Folding fold = folding_of(op);
    const size_t count = op_has_values(op, 0) ? dims_elements(from) : 0;
    if (fold.binary && count > 0 && count <= MOST_FOLDED_AT_ONCE && dims_elements(&dims) == 1 &&
        op_fold(op, 0)) {
        double value = op_value(op, 0, 0);
        for (size_t i = 1; i < count; i++) {
            value = fold.binary(value, op_value(op, 0, i));
        }
        op_store(op, 0, value);
    }
    return true;
}

const OnnxOperator elementwise_operators[] = {
    {"Add Sub Mul Div Mod Pow Min Max Sum Mean And Or Xor Not Equal Less LessOrEqual Greater "
     "GreaterOrEqual Where IsNaN Neg Abs Sign Relu Floor Ceil Round Sqrt Reciprocal BitShift "
     "BitwiseAnd BitwiseOr BitwiseXor",
     elementwise, 0, false},
    {"Acos Acosh Asin Asinh Atan Atanh Cos Cosh Sin Sinh Tan Tanh Exp Expm1 Log Log1p Erf "
     "BitwiseNot Celu Elu Selu Gelu Mish Swish PRelu LeakyRelu ThresholdedRelu Sigmoid HardSigmoid "
     "HardSwish Shrink Softplus Softsign Softmax LogSoftmax Hardmax CumSum CumProd LogCumSumExp "
     "SwiGLU GeGLU Trilu ReverseSequence Scatter ScatterElements ScatterND TensorScatter LRN "
     "LpNormalization InstanceNormalization GroupNormalization MeanVarianceNormalization "
     "RMSNormalization RotaryEmbedding ImageScaler Affine ScaledTanh Scaler Normalizer Binarizer "
     "Imputer FastGelu BiasGelu QuickGelu BiasAdd BiasSoftmax GroupNorm SkipGroupNorm "
     "QLinearSigmoid QLinearLeakyRelu QLinearSoftmax Inverse",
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
    {0},
};
