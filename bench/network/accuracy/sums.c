#include "network/accuracy/sums.h"

#include "network/accuracy/rounding.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    TERMS_VALUES,
    TERMS_MAGNITUDES,
    TERMS_SQUARES,
    TERMS_NORM,            // squares, of whose sum the root is taken
    TERMS_MEAN_SQUARE,     // likewise, of their mean
    TERMS_VARIANCE,        // values, and squares: that bounds every way of working it out
    TERMS_EXPONENTIALS,    // of each value less the largest
    TERMS_RAW_EXPONENTIALS // or of the values as they are, which is how TensorRT takes them
} Terms;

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
} Extent;

typedef struct {
    const char *op;
    Terms terms;
    Extent extent;
    double epsilon; // by default; NaN where it has none
    bool skips;     // its second input, and any bias, is added to the first
} Rule;

static const Rule rules[] = {
    {"ReduceSum", TERMS_VALUES, OVER_LISTED_AXES, NAN, false},
    {"ReduceMean", TERMS_VALUES, OVER_LISTED_AXES, NAN, false},
    {"ReduceLogSum", TERMS_VALUES, OVER_LISTED_AXES, NAN, false},
    {"ReduceL1", TERMS_MAGNITUDES, OVER_LISTED_AXES, NAN, false},
    {"ReduceL2", TERMS_NORM, OVER_LISTED_AXES, NAN, false},
    {"ReduceSumSquare", TERMS_SQUARES, OVER_LISTED_AXES, NAN, false},
    {"ReduceLogSumExp", TERMS_RAW_EXPONENTIALS, OVER_LISTED_AXES, NAN, false},
    {"Softmax", TERMS_EXPONENTIALS, OVER_AXIS, NAN, false},
    {"LogSoftmax", TERMS_EXPONENTIALS, OVER_AXIS, NAN, false},
    {"LpNormalization", TERMS_NORM, OVER_AXIS, NAN, false},
    {"LayerNormalization", TERMS_VARIANCE, OVER_FROM_AXIS, 1e-5, false},
    {"RMSNormalization", TERMS_MEAN_SQUARE, OVER_FROM_AXIS, 1e-5, false},
    {"SimplifiedLayerNormalization", TERMS_MEAN_SQUARE, OVER_FROM_AXIS, 1e-5, false},
    {"SkipLayerNormalization", TERMS_VARIANCE, OVER_FROM_AXIS, 1e-12, true},
    {"SkipSimplifiedLayerNormalization", TERMS_MEAN_SQUARE, OVER_FROM_AXIS, 1e-12, true},
    {"InstanceNormalization", TERMS_VARIANCE, OVER_SPACE, 1e-5, false},
    {"GroupNormalization", TERMS_VARIANCE, OVER_GROUP, 1e-5, false},
    {"MeanVarianceNormalization", TERMS_VARIANCE, OVER_ALL_BUT_CHANNEL, NAN, false},
    {"GlobalAveragePool", TERMS_VALUES, OVER_SPACE, NAN, false},
    {"GlobalLpPool", TERMS_NORM, OVER_SPACE, NAN, false},
    {"AveragePool", TERMS_VALUES, OVER_WINDOW, NAN, false},
    {"LpPool", TERMS_SQUARES, OVER_WINDOW, NAN, false},
    {"Mean", TERMS_VALUES, OVER_INPUTS, NAN, false},
    {"LRN", TERMS_SQUARES, OVER_NEAR_CHANNELS, NAN, false},
};

// Standard operators with inner values that we cannot follow, and vendors' operators with none.
static const char *const opaque_ops[] = {"Loop", "Scan",      "LSTM",        "GRU",
                                         "RNN",  "Attention", "SequenceMap", "ReduceProd",
                                         "DFT",  "STFT",      "Det",         NULL};
static const char *const plain_ops[] = {"Gelu",    "FastGelu", "BiasGelu", "QuickGelu",
                                        "BiasAdd", "ZipMap",   NULL};

// A tensor, and the axes that each of its sums runs over.
typedef struct {
    Dims dims;
    bool summed[MOST_RANK];
} Layout;

static size_t axis_of(int64_t axis, size_t rank) {
    return (size_t)(axis < 0 ? axis + (int64_t)rank : axis);
}

static void mark_axes(Layout *layout, size_t first, size_t end) {
    for (size_t i = first; i < min_size(end, layout->dims.rank); i++) {
        layout->summed[i] = true;
    }
}

// False where the node lists none.
static bool mark_listed(const Visit *visit, Layout *layout) {
    const Onnx__AttributeProto *attribute = node_attribute(visit->node, "axes");
    const Value *input = visit_input(visit, 1);
    const bool given = input && input->type == ELEMENT_INT64;
    const int64_t *axes = given ? input->data : attribute ? attribute->ints : NULL;
    const size_t count = given ? input->count : attribute ? attribute->n_ints : 0;
    for (size_t i = 0; i < count; i++) {
        const size_t axis = axis_of(axes[i], layout->dims.rank);
        mark_axes(layout, axis, axis + 1);
    }
    return count > 0;
}

static Layout layout_of(const Visit *visit, const Rule *rule, int64_t opset, const Value *input) {
    const Onnx__NodeProto *node = visit->node;
    Layout layout = {.dims = input->dims};
    const size_t rank = layout.dims.rank;
    const bool old_softmax = rule->terms == TERMS_EXPONENTIALS && opset < 13;
    const size_t axis = axis_of(node_integer(node, "axis", old_softmax ? 1 : -1), rank);
    if (rule->extent == OVER_LISTED_AXES) {
        if (!mark_listed(visit, &layout) && !node_integer(node, "noop_with_empty_axes", 0)) {
            mark_axes(&layout, 0, rank);
        }
    } else if (rule->extent == OVER_ALL_BUT_CHANNEL) {
        if (!mark_listed(visit, &layout)) {
            mark_axes(&layout, 0, rank);
            layout.summed[1] = false;
        }
    } else if (rule->extent == OVER_GROUP) {
        const size_t groups =
            max_size(1, input->dims.at[0] * (size_t)node_integer(node, "num_groups", 1));
        layout = (Layout){{2, {groups, input->count / groups}}, {false, true}};
    } else if (rule->extent == OVER_SPACE) {
        mark_axes(&layout, 2, rank);
    } else {
        mark_axes(&layout, axis, rule->extent == OVER_AXIS && !old_softmax ? axis + 1 : rank);
    }
    return layout;
}

typedef struct {
    double sum, squares;
    double held; // the sum of a norm's squares, each rounded to a half
    double top;  // of exponentials
} Group;

// Returns the largest of the group's sums so far.
static double add_term(Group *group, Terms terms, double value) {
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

static void finish_group(const Group *group, Terms terms, double length, HiddenSums *sums) {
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

static double term_at(const Value *const addends[3], size_t index) {
    double term = value_floats(addends[0])[index];
    for (size_t i = 1; i < 3; i++) {
        term += value_floats(addends[i]) ? value_floats(addends[i])[index % addends[i]->count] : 0;
    }
    return term;
}

static bool sum_groups(const Value *const addends[3], const Layout *layout, Terms terms,
                       HiddenSums *sums, Error *error) {
    const Dims *dims = &layout->dims;
    size_t strides[MOST_RANK] = {0};
    size_t count = 1;
    for (size_t axis = dims->rank; axis-- > 0;) {
        strides[axis] = layout->summed[axis] ? 0 : count;
        count *= layout->summed[axis] ? 1 : dims->at[axis];
    }
    Group *groups = allocate(count, sizeof *groups, error);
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
static double sum_by_output(const Visit *visit, const Rule *rule) {
    const Onnx__AttributeProto *window = node_attribute(visit->node, "kernel_shape");
    double largest = value_range(visit->outputs[0]->lanes[LANE_EXACT]).largest;
    if (rule->terms == TERMS_SQUARES) {
        return pow(largest, (double)node_integer(visit->node, "p", 2));
    }
    for (size_t i = 0; window && i < window->n_ints; i++) {
        largest *= (double)window->ints[i];
    }
    return largest * (double)visit->node->n_input;
}

static double sum_near_channels(const Visit *visit, const Value *input) {
    const size_t size = (size_t)node_integer(visit->node, "size", 1);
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
static void note_stored_variances(const Visit *visit, HiddenSums *sums) {
    const Onnx__AttributeProto *epsilon = node_attribute(visit->node, "epsilon");
    const Value *variances = visit_input(visit, 4);
    for (size_t i = 0; value_floats(variances) && i < variances->count; i++) {
        note_variance(value_floats(variances)[i], epsilon ? epsilon->f : 1e-5, sums);
    }
}

// An Einsum of two operands is checked as a layer, and one that only turns its input sums nothing.
static bool is_opaque(const Visit *visit) {
    const Onnx__NodeProto *node = visit->node;
    if (node_is(node, "Einsum")) {
        return node->n_input > 2 ||
               (node->n_input == 1 &&
                visit->outputs[0]->lanes[LANE_EXACT]->count < visit_input(visit, 0)->count);
    }
    return node_is_standard(node) ? node_among(node, opaque_ops) : !node_among(node, plain_ops);
}

bool sums_hidden_in(const Visit *visit, int64_t opset, HiddenSums *sums, Error *error) {
    const Onnx__NodeProto *node = visit->node;
    const Rule *rule = rules;
    while (rule < rules + COUNT_OF(rules) && strcmp(rule->op, node->op_type) != 0) {
        rule++;
    }
    const bool is_known = rule < rules + COUNT_OF(rules) &&
                          (node_is_standard(node) || strcmp(node->domain, "com.microsoft") == 0);
    *sums = (HiddenSums){NAN, NAN, NAN, false};
    if (node_is(node, "BatchNormalization")) {
        note_stored_variances(visit, sums);
    }
    if (!is_known) {
        sums->is_opaque = is_opaque(visit);
        return true;
    }
    const Value *input = visit_input(visit, 0);
    if (!value_floats(input)) {
        return true;
    }
    if (rule->extent >= OVER_WINDOW) {
        sums->largest = rule->extent == OVER_NEAR_CHANNELS ? sum_near_channels(visit, input)
                                                           : sum_by_output(visit, rule);
        return true;
    }
    const Onnx__AttributeProto *epsilon = node_attribute(node, "epsilon");
    sums->epsilon = epsilon ? epsilon->f : rule->epsilon;
    const size_t bias = rule->terms == TERMS_VARIANCE ? 4 : 3;
    const Value *const addends[] = {input, rule->skips ? visit_input(visit, 1) : NULL,
                                    rule->skips ? visit_input(visit, bias) : NULL};
    const Layout layout = layout_of(visit, rule, opset, input);
    const Terms terms = node_integer(node, "p", 2) == 1 ? TERMS_MAGNITUDES : rule->terms;
    return sum_groups(addends, &layout, terms, sums, error);
}
