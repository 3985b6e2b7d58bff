// Operators that ONNX's specification defines by a function of simpler ones.
#include "network/interpreter/inner.h"

#include "network/runtime/made_nodes.h"

#include <math.h>

static bool attribute_says(const Inner *inner, const char *name, const char *text) {
    const Onnx__AttributeProto *attribute = node_attribute(inner->node, name);
    return attribute && attribute->s.len == strlen(text) &&
           memcmp(attribute->s.data, text, attribute->s.len) == 0;
}

// The gated forms multiply by their second input.
static void finish_gate(Inner *inner, RuntimeValue *gate) {
    RuntimeValue *linear = inner_input(inner, 1);
    inner->results[0] = linear ? binary(inner, "Mul", gate, linear) : gate;
}

static void follow_gelu(Inner *inner) {
    RuntimeValue *x = inner->x;
    RuntimeValue *curve = NULL;
    if (attribute_says(inner, "approximate", "tanh")) {
        RuntimeValue *cubic = with_number(inner, "Mul", with_number(inner, "Pow", x, 3), 0.044715);
        curve = unary(inner, "Tanh",
                      with_number(inner, "Mul", binary(inner, "Add", x, cubic), sqrt(M_2_PI)));
    } else {
        curve = unary(inner, "Erf", with_number(inner, "Div", x, M_SQRT2));
    }
    finish_gate(inner, binary(inner, "Mul", with_number(inner, "Mul", x, 0.5),
                              with_number(inner, "Add", curve, 1)));
}

static RuntimeValue *swish(Inner *inner, RuntimeValue *x, double alpha) {
    return binary(inner, "Mul", x, unary(inner, "Sigmoid", with_number(inner, "Mul", x, alpha)));
}

static void follow_swish(Inner *inner) {
    finish_gate(inner, swish(inner, inner->x, inner_attribute(inner, "alpha", 1)));
}

static void follow_softplus(Inner *inner) {
    RuntimeValue *powers = unary(inner, "Exp", inner->x);
    inner->results[0] = unary(inner, "Log", with_number(inner, "Add", powers, 1));
}

static void follow_mish(Inner *inner) {
    RuntimeValue *gate = unary(inner, "Tanh", unary(inner, "Softplus", inner->x));
    inner->results[0] = binary(inner, "Mul", inner->x, gate);
}

// The product may be far larger than what is left of it after scaling.
static void follow_scaled_product(Inner *inner) {
    const double alpha = inner_attribute(inner, "alpha", 1);
    if (alpha == 1) {
        return;
    }
    Onnx__AttributeProto layout[] = {
        attribute_of_integer("transA", node_integer(inner->node, "transA", 0)),
        attribute_of_integer("transB", node_integer(inner->node, "transB", 0))};
    RuntimeValue *operands[] = {inner->x, inner_input(inner, 1)};
    RuntimeValue *y =
        with_number(inner, "Mul", inner_run(inner, "Gemm", operands, 2, layout, 2), alpha);
    RuntimeValue *bias = inner_input(inner, 2);
    inner->results[0] =
        bias ? binary(inner, "Add", y,
                      with_number(inner, "Mul", bias, inner_attribute(inner, "beta", 1)))
             : y;
}

// Its state is the end of what it has seen, and starts as zeros.
static void follow_causal_conv(Inner *inner) {
    const Dims *dims = &inner->x->dims;
    RuntimeValue *filter = inner_input(inner, 1);
    if (dims->rank != 3 || !filter || filter->dims.rank != 3 || filter->count == 0) {
        return;
    }
    const int64_t dilation = node_integer(inner->node, "dilation", 1);
    const size_t history = size_from((double)(filter->dims.at[2] - 1) * (double)dilation);
    RuntimeValue *past = inner_input(inner, 3);
    past = past ? past : inner_zeros(inner, &(Dims){3, {dims->at[0], dims->at[1], history}});
    Onnx__AttributeProto along = attribute_of_integer("axis", 2);
    RuntimeValue *seen =
        inner_run(inner, "Concat", (RuntimeValue *[]){past, inner->x}, 2, &along, 1);

    Onnx__AttributeProto window[] = {attribute_of_integer("group", (int64_t)dims->at[1]),
                                     attribute_of_integers("dilations", &dilation, 1)};
    RuntimeValue *operands[] = {seen, filter, inner_input(inner, 2)};
    RuntimeValue *y = inner_run(inner, "Conv", operands, operands[2] ? 3 : 2, window, 2);
    const bool is_gated =
        attribute_says(inner, "activation", "silu") || attribute_says(inner, "activation", "swish");
    inner->results[0] = is_gated ? swish(inner, y, 1) : y;

    RuntimeValue *end[] = {seen, inner_integers(inner, &(int64_t){(int64_t)dims->at[2]}, 1),
                           inner_integers(inner, &(int64_t){INT64_MAX}, 1),
                           inner_integers(inner, &along.i, 1)};
    inner->results[1] = inner_run(inner, "Slice", end, COUNT_OF(end), NULL, 0);
}

const InnerRule function_rules[] = {
    {"Gelu", follow_gelu, "approximate", FOLLOW_IN_HALF},
    {"GeGLU", follow_gelu, "approximate", FOLLOW_ALWAYS},
    {"Swish SwiGLU", follow_swish, "alpha", FOLLOW_ALWAYS},
    {"Softplus", follow_softplus, "", FOLLOW_IF_SERIAL},
    {"Mish", follow_mish, "", FOLLOW_IN_HALF},
    {"Gemm", follow_scaled_product, "alpha beta broadcast transA transB", FOLLOW_IN_HALF},
    {"CausalConvWithState", follow_causal_conv, "activation dilation", FOLLOW_ALWAYS},
    {0},
};
