// The sums that a node makes inside, which its output does not show.
#include "network/accuracy/ranges.h"

#include <float.h>
#include <stdlib.h>

typedef enum {
    TERMS_VALUES,
    TERMS_MAGNITUDES,
    TERMS_SQUARES,
    TERMS_NORM,            // squares, of whose sum the root is taken
    TERMS_MEAN_SQUARE,     // likewise, of their mean
    TERMS_VARIANCE,        // values, and squares: that bounds every way of working it out
    TERMS_EXPONENTIALS,    // of each value less the largest
    TERMS_RAW_EXPONENTIALS // or of the values as they are, which is how TensorRT takes them
} SumTermKind;

typedef enum {
    OVER_LISTED_AXES,
    OVER_AXIS, // in a softmax before opset 13, all from it on
    OVER_FROM_AXIS,
    OVER_SPACE, // all but batch and channel
    OVER_ALL_BUT_CHANNEL,
    OVER_GROUP,
    OVER_WINDOW, // from here on, the sums overlap or span several tensors
    OVER_INPUTS,
    OVER_NEAR_CHANNELS
} SummedAxes;

typedef struct {
    const char *operators;
    SumTermKind terms;
    SummedAxes extent;
    double epsilon; // by default; NaN where it has none
} SumRule;

static const SumRule rules[] = {
    {"ReduceSum ReduceMean ReduceLogSum", TERMS_VALUES, OVER_LISTED_AXES, NAN},
    {"ReduceL1", TERMS_MAGNITUDES, OVER_LISTED_AXES, NAN},
    {"ReduceL2", TERMS_NORM, OVER_LISTED_AXES, NAN},
    {"ReduceSumSquare", TERMS_SQUARES, OVER_LISTED_AXES, NAN},
    {"ReduceLogSumExp", TERMS_RAW_EXPONENTIALS, OVER_LISTED_AXES, NAN},
    {"Softmax LogSoftmax", TERMS_EXPONENTIALS, OVER_AXIS, NAN},
    {"LpNormalization", TERMS_NORM, OVER_AXIS, NAN},
    {"LayerNormalization", TERMS_VARIANCE, OVER_FROM_AXIS, 1e-5},
    {"RMSNormalization SimplifiedLayerNormalization", TERMS_MEAN_SQUARE, OVER_FROM_AXIS, 1e-5},
    {"SkipLayerNormalization", TERMS_VARIANCE, OVER_FROM_AXIS, 1e-12},
    {"SkipSimplifiedLayerNormalization", TERMS_MEAN_SQUARE, OVER_FROM_AXIS, 1e-12},
    {"InstanceNormalization", TERMS_VARIANCE, OVER_SPACE, 1e-5},
    {"GroupNormalization", TERMS_VARIANCE, OVER_GROUP, 1e-5},
    {"MeanVarianceNormalization", TERMS_VARIANCE, OVER_ALL_BUT_CHANNEL, NAN},
    {"GlobalAveragePool", TERMS_VALUES, OVER_SPACE, NAN},
    {"GlobalLpPool", TERMS_NORM, OVER_SPACE, NAN},
    {"AveragePool", TERMS_VALUES, OVER_WINDOW, NAN},
    {"LpPool", TERMS_SQUARES, OVER_WINDOW, NAN},
    {"Mean", TERMS_VALUES, OVER_INPUTS, NAN},
    {"LRN", TERMS_SQUARES, OVER_NEAR_CHANNELS, NAN},
};

// A bit for each axis; 0 where the node lists none.
static unsigned listed_axes(const NodeRun *run, size_t rank) {
    const Onnx__AttributeProto *attribute = node_attribute(run->node, "axes");
    const RuntimeValue *input = node_run_input(run, 1);
    const bool given = input && input->type == ELEMENT_INT64;
    const int64_t *axes = given ? input->data : attribute ? attribute->ints : NULL;
    const size_t count = given ? input->count : attribute ? attribute->n_ints : 0;
    unsigned listed = 0;
    for (size_t i = 0; i < count; i++) {
        listed |= 1U << min_size(axis_index(axes[i], rank), rank);
    }
    return listed;
}

// A bit for each axis of `dims` that the sums run over.
static unsigned summed_axes(const NodeRun *run, const SumRule *rule, int64_t opset, Dims *dims) {
    const bool old_softmax = rule->terms == TERMS_EXPONENTIALS && opset < 13;
    const size_t axis =
        axis_index(node_integer(run->node, "axis", old_softmax ? 1 : -1), dims->rank);
    const unsigned listed = listed_axes(run, dims->rank);
    if (rule->extent == OVER_LISTED_AXES) {
        return listed || node_integer(run->node, "noop_with_empty_axes", 0) ? listed : ~0U;
    }
    if (rule->extent == OVER_ALL_BUT_CHANNEL) {
        return listed ? listed : ~(1U << 1);
    }
    if (rule->extent == OVER_GROUP) {
        const size_t groups =
            max_size(1, dims->at[0] * (size_t)node_integer(run->node, "num_groups", 1));
        *dims = (Dims){2, {groups, dims_elements(dims) / groups}};
        return 1U << 1;
    }
    const size_t first = rule->extent == OVER_SPACE ? 2 : min_size(axis, dims->rank);
    return (rule->extent == OVER_AXIS && !old_softmax ? 1U : ~0U) << first;
}

typedef struct {
    double sum, squares;
    double held; // the sum of a norm's squares, each rounded to a half
    double top;  // of exponentials
} GroupSums;

// Returns the largest of the group's sums so far.
static double add_term(GroupSums *group, SumTermKind terms, double value) {
    if (terms >= TERMS_EXPONENTIALS) {
        const double top = group->sum > 0 ? fmax(group->top, value) : value;
        group->sum = group->sum * exp(fmin(0, group->top - top)) + exp(value - top);
        group->top = top;
        return 0;
    }
    group->sum += terms == TERMS_MAGNITUDES ? fabs(value) : value;
    group->squares += value * value;
    group->held += terms == TERMS_NORM ? round_to_half((float)fmin(value * value, 1)) : 0;
    return terms <= TERMS_MAGNITUDES ? fabs(group->sum)
           : terms == TERMS_VARIANCE ? fmax(fabs(group->sum), group->squares)
                                     : group->squares;
}

// `held` is what halves make of a number whose root is needed.
static void note_radicand(double exact, double held, HiddenSums *sums) {
    if (exact < 1 && differs(held, exact)) {
        sums->lost_variance = fmin(sums->lost_variance, exact);
    }
}

static void note_variance(double variance, double epsilon, HiddenSums *sums) {
    const double held = (double)round_to_half((float)variance) + round_to_half((float)epsilon);
    note_radicand(variance + epsilon, held, sums);
}

static void finish_group(const GroupSums *group, SumTermKind terms, double length,
                         HiddenSums *sums) {
    if (terms >= TERMS_EXPONENTIALS) {
        const double scale = terms == TERMS_RAW_EXPONENTIALS ? exp(fmax(0, group->top)) : 1;
        sums->largest = fmax(sums->largest, fmin(scale * group->sum, FLT_MAX));
    } else if (terms == TERMS_NORM) {
        note_radicand(group->squares, group->held, sums);
    } else if (terms == TERMS_VARIANCE || terms == TERMS_MEAN_SQUARE) {
        const double mean = terms == TERMS_VARIANCE ? group->sum / length : 0;
        note_variance(fmax(0, group->squares / length - mean * mean),
                      isnan(sums->epsilon) ? 0 : sums->epsilon, sums);
    }
}

static double term_at(const RuntimeValue *const addends[3], size_t index) {
    double term = value_floats(addends[0])[index];
    for (size_t i = 1; i < 3; i++) {
        term += value_floats(addends[i]) ? value_floats(addends[i])[index % addends[i]->count] : 0;
    }
    return term;
}

static bool sum_groups(const RuntimeValue *const addends[3], const Dims *dims, unsigned summed,
                       SumTermKind terms, HiddenSums *sums, Error *error) {
    size_t strides[MOST_RANK] = {0};
    size_t count = 1;
    for (size_t axis = dims->rank; axis-- > 0;) {
        strides[axis] = summed >> axis & 1 ? 0 : count;
        count *= summed >> axis & 1 ? 1 : dims->at[axis];
    }
    GroupSums *groups = allocate(count, sizeof *groups, error);
    if (!groups) {
        return false;
    }
    size_t at[MOST_RANK] = {0};
    sums->largest = 0;
    for (size_t i = 0, group = 0; i < addends[0]->count; i++) {
        const double term = term_at(addends, i);
        if (isfinite(term)) {
            sums->largest = fmax(sums->largest, add_term(&groups[group], terms, term));
        }
        for (size_t axis = dims->rank; axis-- > 0;) {
            group += strides[axis];
            if (++at[axis] < dims->at[axis]) {
                break;
            }
            group -= strides[axis] * at[axis];
            at[axis] = 0;
        }
    }
    for (size_t i = 0; i < count; i++) {
        finish_group(&groups[i], terms, (double)addends[0]->count / (double)count, sums);
    }
    free(groups);
    return true;
}

// The output of a pool or a Mean tells its whole sums.
static double sum_by_output(const NodeRun *run, const SumRule *rule) {
    const Onnx__AttributeProto *window = node_attribute(run->node, "kernel_shape");
    double largest = value_range(run->outputs[0]->exact).largest;
    if (rule->terms == TERMS_SQUARES) {
        return pow(largest, (double)node_integer(run->node, "p", 2));
    }
    for (size_t i = 0; window && i < window->n_ints; i++) {
        largest *= (double)window->ints[i];
    }
    return largest * (double)run->node->n_input;
}

static double sum_near_channels(const NodeRun *run, const RuntimeValue *input) {
    const size_t size = (size_t)node_integer(run->node, "size", 1);
    const size_t channels = input->dims.at[1];
    if (channels == 0 || input->count == 0) {
        return 0;
    }
    const size_t plane = input->count / (input->dims.at[0] * channels);
    const float *values = value_floats(input);
    double largest = 0;
    for (size_t i = 0; i < input->count; i++) {
        const size_t channel = i / plane % channels;
        double sum = 0;
        for (size_t j = 0; j < size && channel + j < channels; j++) {
            sum += (double)values[i + j * plane] * values[i + j * plane];
        }
        largest = fmax(largest, sum);
    }
    return largest;
}

// A dead channel has a variance of 0, and then only the epsilon keeps its divisor from 0.
static void note_stored_variances(const NodeRun *run, HiddenSums *sums) {
    const Onnx__AttributeProto *epsilon = node_attribute(run->node, "epsilon");
    const RuntimeValue *variances = node_run_input(run, 4);
    for (size_t i = 0; value_floats(variances) && i < variances->count; i++) {
        note_variance(value_floats(variances)[i], epsilon ? epsilon->f : 1e-5, sums);
    }
}

// Most standard operators have no inner values, and most vendors' operators do. An Einsum of two
// operands is checked as a layer, and one that only transposes its input sums nothing.
static bool is_opaque(const NodeRun *run) {
    const Onnx__NodeProto *node = run->node;
    if (node_is(node, "Einsum")) {
        return node->n_input > 2 || (node->n_input == 1 &&
                                     run->outputs[0]->exact->count < node_run_input(run, 0)->count);
    }
    return domain_is_standard(node->domain)
               ? node_among(node,
                            "Loop Scan LSTM GRU RNN Attention SequenceMap ReduceProd DFT STFT Det")
               : !node_among(node, "Gelu FastGelu BiasGelu QuickGelu BiasAdd ZipMap");
}

bool hidden_sums_of(const NodeRun *run, int64_t opset, HiddenSums *sums, Error *error) {
    const Onnx__NodeProto *node = run->node;
    const SumRule *rule = rules;
    while (rule < rules + COUNT_OF(rules) && !node_among(node, rule->operators)) {
        rule++;
    }
    const bool is_known =
        rule < rules + COUNT_OF(rules) &&
        (domain_is_standard(node->domain) || strcmp(node->domain, "com.microsoft") == 0);
    *sums = (HiddenSums){NAN, NAN, NAN, false};
    if (node_is(node, "BatchNormalization")) {
        note_stored_variances(run, sums);
    }
    if (!is_known) {
        sums->is_opaque = is_opaque(run);
        return true;
    }
    const RuntimeValue *input = node_run_input(run, 0);
    if (!value_floats(input)) {
        return true;
    }
    if (rule->extent >= OVER_WINDOW) {
        sums->largest = rule->extent == OVER_NEAR_CHANNELS ? sum_near_channels(run, input)
                                                           : sum_by_output(run, rule);
        return true;
    }
    const Onnx__AttributeProto *epsilon = node_attribute(node, "epsilon");
    sums->epsilon = epsilon ? epsilon->f : rule->epsilon;
    // These add their second input, and any bias, to the first.
    const bool skips = node_among(node, "SkipLayerNormalization SkipSimplifiedLayerNormalization");
    const size_t bias = rule->terms == TERMS_VARIANCE ? 4 : 3;
    const RuntimeValue *const addends[] = {input, skips ? node_run_input(run, 1) : NULL,
                                           skips ? node_run_input(run, bias) : NULL};
    Dims dims = input->dims;
    const unsigned summed = summed_axes(run, rule, opset, &dims);
    const SumTermKind terms = node_integer(node, "p", 2) == 1 ? TERMS_MAGNITUDES : rule->terms;
    return sum_groups(addends, &dims, summed, terms, sums, error);
}
