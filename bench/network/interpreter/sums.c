// Operators that add up many terms, in the ways that runtimes accumulate them.
#include "network/interpreter/inner.h"

#include "core/bfloat.h"
#include "network/runtime/made_nodes.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_WINDOW = 256 // of terms, in a pool whose rounding is no worse than a few nodes'
};

typedef struct {
    Emulation emulation;
    Format format;
    bool is_half;   // what it holds between runs of adjacent terms
    bool is_serial; // and within them
    double reach;
} Accumulator;

static inline double add_in_half(Accumulator *accumulator, double sum, double term) {
    float total = (float)(sum + term);
    if (accumulator->emulation.rounding == ROUND_FULLY) {
        return accumulator->format == FORMAT_BF16 ? bfloat_to_float(bfloat_from_float(total))
                                                  : half_to_float(half_from_float(total));
    }
    const float size = fabsf(total);
    accumulator->reach = size > accumulator->reach && size < INFINITY ? size : accumulator->reach;
    if (size * accumulator->emulation.headroom > HALF_MAX) {
        round_values(accumulator->emulation, accumulator->format, &total, 1);
    }
    return total;
}

// NumPy adds adjacent halves in fp32, but not adjacent bfloats. No runtime adds a softmax's
// adjacent terms one by one: vector units add them in pairs.
static Accumulator accumulator_for(Inner *inner, bool is_one_run, bool is_paired) {
    const Accumulation way = inner->emulation.accumulation;
    const bool is_narrow = inner->format != FORMAT_FP32;
    const bool is_bfloat = inner->format == FORMAT_BF16;
    const bool is_strided = is_bfloat || !is_one_run;
    const bool is_half = is_narrow && way >= (is_strided ? ACCUMULATE_STRIDED : ACCUMULATE_SERIAL);
    if (is_narrow) {
        inner->insides->differs |= 1U << ACCUMULATE_SERIAL | (unsigned)is_strided
                                                                 << ACCUMULATE_STRIDED;
    }
    return (Accumulator){inner->emulation, inner->format, is_half,
                         is_half && (is_bfloat || (way == ACCUMULATE_SERIAL && !is_paired)), 0};
}

static void note_reach(Inner *inner, double reach) {
    if (inner->format != FORMAT_FP32) {
        inner->insides->reach = fmax(inner->insides->reach, reach);
    }
}

static double add_run(Accumulator *accumulator, double sum, const float *terms, size_t count) {
    if (accumulator->is_serial) {
        for (size_t i = 0; i < count; i++) {
            sum = add_in_half(accumulator, sum, terms[i]);
        }
        return sum;
    }
    double run = 0;
    for (size_t i = 0; i < count; i++) {
        run += terms[i];
    }
    return accumulator->is_half ? add_in_half(accumulator, sum, run) : sum + run;
}

// The last axes are all summed, or none is. They make one block of terms.
typedef struct {
    Dims sums;
    size_t first_axis, size;
    bool is_summed;
} TermBlock;

static TermBlock block_of(const Dims *dims, unsigned axes) {
    TermBlock block = {*dims, dims->rank, 1, true};
    for (size_t axis = dims->rank; axis-- > 0;) {
        const bool own = axes >> axis & 1;
        const bool joins = block.size == 1 || dims->at[axis] == 1 || own == block.is_summed;
        if (block.first_axis == axis + 1 && joins) {
            block.is_summed = block.size == 1 ? own : block.is_summed;
            block.size *= dims->at[axis];
            block.first_axis = axis;
        }
        block.sums.at[axis] = own ? 1 : dims->at[axis];
    }
    return block;
}

static RuntimeValue *reduce(Inner *inner, RuntimeValue *x, unsigned axes, bool is_mean,
                            bool is_paired) {
    if (!value_floats(x)) {
        return NULL;
    }
    const TermBlock block = block_of(&x->dims, axes);
    RuntimeValue *result = inner_new(inner, ELEMENT_FP32, &block.sums);
    double *sums = result ? allocate(result->count, sizeof *sums, &inner->failure) : NULL;
    if (!sums) {
        return NULL;
    }
    const size_t terms = x->count / result->count;
    Accumulator accumulator =
        accumulator_for(inner, terms == 1 || (block.is_summed && terms == block.size), is_paired);
    const TensorView whole = view_whole(NO_INDEX, &block.sums);
    TensorView blocks = view_broadcast(&whole, &x->dims);
    blocks.dims.rank = block.first_axis;
    for (size_t at = 0; at < x->count / block.size; at++) {
        const float *from = value_floats(x) + at * block.size;
        double *to = sums + view_position(&blocks, at);
        if (block.is_summed) {
            *to = add_run(&accumulator, *to, from, block.size);
        }
        for (size_t i = 0; !block.is_summed && i < block.size; i++) {
            to[i] =
                accumulator.is_half ? add_in_half(&accumulator, to[i], from[i]) : to[i] + from[i];
        }
    }
    for (size_t i = 0; i < result->count; i++) {
        value_floats(result)[i] = (float)(is_mean ? sums[i] / (double)terms : sums[i]);
    }
    free(sums);
    note_reach(inner, accumulator.reach);
    return inner_round(inner, result);
}

RuntimeValue *inner_sum(Inner *inner, RuntimeValue *x, unsigned axes) {
    return reduce(inner, x, axes, false, false);
}

RuntimeValue *inner_mean(Inner *inner, RuntimeValue *x, unsigned axes) {
    return reduce(inner, x, axes, true, false);
}

// A mask makes these as large as it is, and they only go into an exponential.
static RuntimeValue *less_the_largest(Inner *inner, RuntimeValue *x, unsigned axes) {
    int64_t listed[MOST_RANK];
    size_t count = 0;
    for (size_t axis = 0; x && axis < x->dims.rank; axis++) {
        listed[count] = (int64_t)axis;
        count += axes >> axis & 1;
    }
    const double reach = inner->insides->reach;
    Onnx__AttributeProto attribute = attribute_of_integers("axes", listed, count);
    RuntimeValue *shifted =
        binary(inner, "Sub", x, inner_run(inner, "ReduceMax", &x, 1, &attribute, 1));
    inner->insides->reach = reach;
    return shifted;
}

RuntimeValue *inner_softmax(Inner *inner, RuntimeValue *x, unsigned axes) {
    RuntimeValue *powers = unary(inner, "Exp", less_the_largest(inner, x, axes));
    return binary(inner, "Div", powers, reduce(inner, powers, axes, false, true));
}

static unsigned bit_of(const Inner *inner, int64_t axis) {
    return 1U << min_size(axis_index(axis, inner->x->dims.rank), MOST_RANK);
}

unsigned inner_axis(const Inner *inner, int64_t otherwise) {
    return bit_of(inner, node_integer(inner->node, "axis", otherwise));
}

unsigned inner_axes(const Inner *inner, unsigned otherwise) {
    const Onnx__AttributeProto *attribute = node_attribute(inner->node, "axes");
    const RuntimeValue *input = inner_input(inner, 1);
    const bool given = input && input->type == ELEMENT_INT64;
    const int64_t *axes = given ? input->data : attribute ? attribute->ints : NULL;
    const size_t count = given ? input->count : attribute ? attribute->n_ints : 0;
    unsigned listed = 0;
    for (size_t i = 0; i < count; i++) {
        listed |= bit_of(inner, axes[i]);
    }
    return count > 0 ? listed : otherwise;
}

static void follow_softmax(Inner *inner) {
    const unsigned axes =
        inner->step->version < 13 ? axes_from(inner_axis(inner, 1)) : inner_axis(inner, -1);
    if (node_is(inner->node, "Softmax")) {
        inner->results[0] = inner_softmax(inner, inner->x, axes);
        return;
    }
    RuntimeValue *shifted = less_the_largest(inner, inner->x, axes);
    RuntimeValue *sums = reduce(inner, unary(inner, "Exp", shifted), axes, false, true);
    inner->results[0] = binary(inner, "Sub", shifted, unary(inner, "Log", sums));
}

// ReduceLogSumExp is taken without subtracting the largest value, as in TensorRT's parser.
static void follow_reduction(Inner *inner) {
    const Onnx__NodeProto *node = inner->node;
    const unsigned axes =
        inner_axes(inner, node_integer(node, "noop_with_empty_axes", 0) ? 0 : ~0U);
    RuntimeValue *x = inner->x;
    RuntimeValue *terms = node_is(node, "ReduceL2 ReduceSumSquare") ? binary(inner, "Mul", x, x)
                          : node_is(node, "ReduceL1")               ? unary(inner, "Abs", x)
                          : node_is(node, "ReduceLogSumExp")        ? unary(inner, "Exp", x)
                                                                    : x;
    RuntimeValue *sums = reduce(inner, terms, axes, node_is(node, "ReduceMean"), false);
    RuntimeValue *result = node_is(node, "ReduceL2") ? unary(inner, "Sqrt", sums)
                           : node_is(node, "ReduceLogSum ReduceLogSumExp")
                               ? unary(inner, "Log", sums)
                               : sums;
    Dims dims = {.rank = 0};
    for (size_t axis = 0; axis < x->dims.rank; axis++) {
        if (!(axes >> axis & 1) || node_integer(node, "keepdims", 1)) {
            dims_append(&dims, axes >> axis & 1 ? 1 : x->dims.at[axis]);
        }
    }
    inner->results[0] = inner_reshape(inner, result, &dims);
}

static void follow_running_sum(Inner *inner) {
    const Dims *dims = &inner->x->dims;
    const RuntimeValue *given = inner_input(inner, 1);
    const size_t axis =
        given && given->count == 1
            ? axis_index((int64_t)element_value(given->type, given->data, 0), dims->rank)
            : NO_INDEX;
    RuntimeValue *result = axis < dims->rank ? inner_new(inner, ELEMENT_FP32, dims) : NULL;
    if (!result) {
        return;
    }
    const size_t length = dims->at[axis];
    const size_t stride = dims_span(dims, axis + 1, dims->rank);
    const bool is_exclusive = node_integer(inner->node, "exclusive", 0) != 0;
    const bool is_reversed = node_integer(inner->node, "reverse", 0) != 0;
    Accumulator accumulator = accumulator_for(inner, false, false);
    for (size_t line = 0; line < result->count / length; line++) {
        const size_t start = line / stride * stride * length + line % stride;
        double sum = 0;
        for (size_t i = 0; i < length; i++) {
            const size_t at = start + (is_reversed ? length - 1 - i : i) * stride;
            const double next = add_run(&accumulator, sum, value_floats(inner->x) + at, 1);
            value_floats(result)[at] = (float)(is_exclusive ? sum : next);
            sum = next;
        }
    }
    inner->results[0] = inner_round(inner, result);
}

static void follow_addition(Inner *inner) {
    RuntimeValue *sum = inner->x;
    for (size_t i = 1; i < inner->step->input_count; i++) {
        sum = binary(inner, "Add", sum, inner_input(inner, i));
    }
    inner->results[0] = node_is(inner->node, "Mean")
                            ? with_number(inner, "Div", sum, (double)inner->step->input_count)
                            : sum;
}

static void follow_global_pool(Inner *inner) {
    const unsigned space = axes_from(1U << 2);
    if (node_is(inner->node, "GlobalAveragePool")) {
        inner->results[0] = inner_mean(inner, inner->x, space);
        return;
    }
    const double power = inner_attribute(inner, "p", 2);
    RuntimeValue *terms = with_number(inner, "Pow", unary(inner, "Abs", inner->x), power);
    inner->results[0] = with_number(inner, "Pow", inner_sum(inner, terms, space), 1 / power);
}

// Rounds what Mul or Pow makes of the values with a number, and undoes that operation.
static RuntimeValue *round_as(Inner *inner, RuntimeValue *x, const char *op_type, double number) {
    const Format format = inner->format;
    inner->format = FORMAT_FP32;
    RuntimeValue *changed = with_number(inner, op_type, x, number);
    inner->format = format;
    inner_round(inner, changed);
    inner->format = FORMAT_FP32;
    return with_number(inner, op_type, changed, 1 / number);
}

// The runtime's result tells each window's sum, which is rounded once. A window that covers the
// whole image is added up term by term.
static void follow_pool(Inner *inner) {
    const Onnx__AttributeProto *window = node_attribute(inner->node, "kernel_shape");
    double terms = 1;
    for (size_t i = 0; window && i < window->n_ints; i++) {
        terms *= (double)window->ints[i];
    }
    RuntimeValue *pooled = NULL;
    if (!runtime_run_node(inner->node, inner->step->version, &inner->x, &pooled, &inner->failure)) {
        return;
    }
    const bool is_mean = node_is(inner->node, "AveragePool");
    const bool is_global = (double)pooled->count * terms == (double)inner->x->count &&
                           dims_span(&pooled->dims, 2, pooled->dims.rank) == 1;
    if (is_mean && is_global) {
        inner->results[0] = inner_mean(inner, inner->x, axes_from(1U << 2));
    } else {
        inner->results[0] = is_mean
                                ? round_as(inner, pooled, "Mul", terms)
                                : round_as(inner, pooled, "Pow", inner_attribute(inner, "p", 2));
        inner->insides->is_opaque = terms > MOST_WINDOW;
    }
    value_release(pooled);
}

#define REDUCTION_ATTRIBUTES "axes keepdims noop_with_empty_axes"

const InnerRule sum_rules[] = {
    {"ReduceSum ReduceMean ReduceL1 ReduceSumSquare ReduceLogSum", follow_reduction,
     REDUCTION_ATTRIBUTES, FOLLOW_IN_HALF},
    {"ReduceL2 ReduceLogSumExp", follow_reduction, REDUCTION_ATTRIBUTES, FOLLOW_IF_SERIAL},
    {"Softmax LogSoftmax", follow_softmax, "axis", FOLLOW_IN_HALF},
    {"CumSum", follow_running_sum, "exclusive reverse", FOLLOW_IN_HALF},
    {"Sum Mean", follow_addition, "", FOLLOW_IN_HALF},
    {"GlobalAveragePool GlobalLpPool", follow_global_pool, "p", FOLLOW_IF_SERIAL},
    {"AveragePool LpPool", follow_pool,
     "auto_pad ceil_mode count_include_pad dilations kernel_shape p pads strides",
     FOLLOW_IF_SERIAL},
    {0},
};
