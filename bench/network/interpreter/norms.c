// Normalisations, by their formulas in ONNX's specification.
#include "network/interpreter/inner.h"

#define DEFAULT_EPSILON 1e-5
#define MICROSOFT_EPSILON 1e-12

static RuntimeValue *centred(Inner *inner, RuntimeValue *x, unsigned axes) {
    return binary(inner, "Sub", x, inner_mean(inner, x, axes));
}

static RuntimeValue *over_deviation(Inner *inner, RuntimeValue *x, RuntimeValue *variance) {
    const double epsilon = inner_attribute(
        inner, "epsilon",
        domain_is_standard(inner->node->domain) ? DEFAULT_EPSILON : MICROSOFT_EPSILON);
    return binary(inner, "Div", x,
                  unary(inner, "Sqrt", with_number(inner, "Add", variance, epsilon)));
}

static RuntimeValue *mean_square(Inner *inner, RuntimeValue *x, unsigned axes) {
    return inner_mean(inner, binary(inner, "Mul", x, x), axes);
}

// The statistics are in `stash`, and the result is in the node's format.
static RuntimeValue *normalised(Inner *inner, RuntimeValue *x, unsigned axes, Format stash) {
    const Format format = inner->format;
    inner->format = stash;
    x = node_among(inner->node, "RMSNormalization SimplifiedLayerNormalization")
            ? x
            : centred(inner, x, axes);
    RuntimeValue *result = over_deviation(inner, x, mean_square(inner, x, axes));
    inner->format = format;
    return inner_round(inner, result);
}

static Format stash_of(const Inner *inner) {
    return format_of_element(node_integer(inner->node, "stash_type", ELEMENT_FP32));
}

static void follow_layer_norm(Inner *inner) {
    RuntimeValue *bias = inner_input(inner, 2);
    RuntimeValue *y =
        normalised(inner, inner->x, axes_from(inner_axis(inner, -1)), stash_of(inner));
    y = binary(inner, "Mul", y, inner_input(inner, 1));
    inner->results[0] = bias ? binary(inner, "Add", y, bias) : y;
}

// ONNX Runtime's CUDA provider (1.24, skip_layer_norm_impl.cu) takes the statistics in half.
static void follow_skip_norm(Inner *inner) {
    const bool is_simplified = node_among(inner->node, "SkipSimplifiedLayerNormalization");
    RuntimeValue *shift = is_simplified ? NULL : inner_input(inner, 3);
    RuntimeValue *bias = inner_input(inner, is_simplified ? 3 : 4);
    RuntimeValue *y = binary(inner, "Add", inner->x, inner_input(inner, 1));
    y = bias ? binary(inner, "Add", y, bias) : y;
    const unsigned axis = inner_axis(inner, -1);
    RuntimeValue *variance = mean_square(inner, y, axis);
    if (!is_simplified) {
        RuntimeValue *mean = inner_mean(inner, y, axis);
        variance = binary(inner, "Sub", variance, binary(inner, "Mul", mean, mean));
        y = binary(inner, "Sub", y, mean);
    }
    y = over_deviation(inner, y, variance);
    y = binary(inner, "Mul", y, inner_input(inner, 2));
    inner->results[0] = shift ? binary(inner, "Add", y, shift) : y;
}

// The first input, with all axes after its channels as one.
static RuntimeValue *in_groups(Inner *inner, size_t groups) {
    const RuntimeValue *x = inner->x;
    const size_t batch = x->dims.rank > 0 ? x->dims.at[0] : 1;
    return inner_reshape(inner, inner->x,
                         &(Dims){3, {batch, groups, x->count / max_size(1, batch * groups)}});
}

static RuntimeValue *as_column(Inner *inner, size_t input) {
    RuntimeValue *value = inner_input(inner, input);
    return inner_reshape(inner, value, &(Dims){2, {value ? value->count : 0, 1}});
}

static size_t scale_count(const Inner *inner) {
    return inner_input(inner, 1) ? inner_input(inner, 1)->count : 0;
}

// Before operator set 21, a GroupNormalization had no stash type, and a scale for each group.
static void follow_group_norm(Inner *inner) {
    const size_t scales = scale_count(inner);
    const size_t groups = (size_t)node_integer(inner->node, "num_groups", (int64_t)scales);
    const bool has_stash = node_is(inner->node, "GroupNormalization") && inner->step->version >= 21;
    const Format stash = has_stash ? stash_of(inner) : inner->format;
    RuntimeValue *y = normalised(inner, in_groups(inner, groups), 1U << 2, stash);
    const RuntimeValue *by_scale = in_groups(inner, scales);
    y = by_scale ? inner_reshape(inner, y, &by_scale->dims) : NULL;
    y = binary(inner, "Add", binary(inner, "Mul", y, as_column(inner, 1)), as_column(inner, 2));
    inner->results[0] = inner_reshape(inner, y, &inner->x->dims);
}

// Its statistics may be stored in a wider format than its input is.
static void follow_batch_norm(Inner *inner) {
    const bool trains =
        inner->step->output_count > 1 || node_integer(inner->node, "training_mode", 0);
    if (trains || !inner_input(inner, 4) || !node_integer(inner->node, "spatial", 1)) {
        inner->insides->is_opaque = true;
        return;
    }
    inner->format = inner->inputs[4].format;
    RuntimeValue *y =
        binary(inner, "Sub", in_groups(inner, scale_count(inner)), as_column(inner, 3));
    y = over_deviation(inner, binary(inner, "Mul", y, as_column(inner, 1)), as_column(inner, 4));
    y = binary(inner, "Add", y, as_column(inner, 2));
    inner->results[0] = inner_reshape(inner, y, &inner->x->dims);
}

// Before operator set 29, its function takes the variance as a difference of squares, in the
// input's format. Since then it is in fp32.
static void follow_mean_variance(Inner *inner) {
    if (inner->step->version >= 29) {
        return;
    }
    const unsigned axes = inner_axes(inner, ~(1U << 1));
    RuntimeValue *mean = inner_mean(inner, inner->x, axes);
    RuntimeValue *variance =
        binary(inner, "Sub", mean_square(inner, inner->x, axes), binary(inner, "Mul", mean, mean));
    inner->results[0] = binary(inner, "Div", binary(inner, "Sub", inner->x, mean),
                               with_number(inner, "Add", unary(inner, "Sqrt", variance), 1e-9));
}

// A vector of zeros stays as it is.
static void follow_lp_norm(Inner *inner) {
    RuntimeValue *x = inner->x;
    const unsigned axis = inner_axis(inner, -1);
    RuntimeValue *norms =
        node_integer(inner->node, "p", 2) == 1
            ? inner_sum(inner, unary(inner, "Abs", x), axis)
            : unary(inner, "Sqrt", inner_sum(inner, binary(inner, "Mul", x, x), axis));
    for (size_t i = 0; norms && i < norms->count; i++) {
        value_floats(norms)[i] += (float)(value_floats(norms)[i] == 0);
    }
    inner->results[0] = binary(inner, "Div", x, norms);
}

static void follow_local_norm(Inner *inner) {
    const Dims *dims = &inner->x->dims;
    const size_t size = (size_t)node_integer(inner->node, "size", 0);
    RuntimeValue *squares = binary(inner, "Mul", inner->x, inner->x);
    RuntimeValue *sums = squares && dims->rank > 1 && size > 0 ? inner_zeros(inner, dims) : NULL;
    if (!sums) {
        return;
    }
    const size_t plane = dims_span(dims, 2, dims->rank);
    for (size_t at = 0; at < sums->count; at += plane) {
        const size_t channel = at / plane % dims->at[1];
        const size_t first = channel - min_size(channel, (size - 1) / 2);
        for (size_t near = first; near <= channel + size / 2 && near < dims->at[1]; near++) {
            const float *terms = value_floats(squares) + at - channel * plane + near * plane;
            for (size_t i = 0; i < plane; i++) {
                value_floats(sums)[at + i] += terms[i];
            }
        }
    }
    RuntimeValue *base = with_number(inner, "Mul", inner_round(inner, sums),
                                     inner_attribute(inner, "alpha", 1e-4) / (double)size);
    base = with_number(inner, "Add", base, inner_attribute(inner, "bias", 1));
    inner->results[0] =
        binary(inner, "Div", inner->x,
               with_number(inner, "Pow", base, inner_attribute(inner, "beta", 0.75)));
}

const InnerRule norm_rules[] = {
    {"LayerNormalization RMSNormalization SimplifiedLayerNormalization", follow_layer_norm,
     "axis epsilon stash_type", FOLLOW_IN_HALF},
    {"GroupNormalization", follow_group_norm, "epsilon num_groups stash_type", FOLLOW_IN_HALF},
    {"InstanceNormalization", follow_group_norm, "epsilon", FOLLOW_IF_SERIAL},
    {"BatchNormalization", follow_batch_norm, "epsilon is_test momentum spatial training_mode",
     FOLLOW_IN_HALF},
    {"MeanVarianceNormalization", follow_mean_variance, "axes epsilon", FOLLOW_IN_HALF},
    {"LpNormalization", follow_lp_norm, "axis p", FOLLOW_IF_SERIAL},
    {"LRN", follow_local_norm, "alpha beta bias size", FOLLOW_IN_HALF},
    {0},
};

const InnerRule microsoft_rules[] = {
    {"SkipLayerNormalization SkipSimplifiedLayerNormalization", follow_skip_norm, "epsilon",
     FOLLOW_IF_SERIAL},
    {0},
};
