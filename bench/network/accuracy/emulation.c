#include "network/accuracy/emulation.h"

#include <stdlib.h>
#include <string.h>

// A node magnifies rounding where it changes a value, with this many times its inputs' error.
#define MAGNIFICATION 8.0

enum {
    MOST_RETRIES = 3,
    MAKERS_KEPT = 3 // steps back from such a node: as far as the squares of a variance
};

typedef struct {
    const NodeReport *nodes;
    bool has_kept;
    OutputReport *outputs;
    ConversionReport conversions[CONVERSION_COUNT];
    double *errors;     // of each node's output, in the last way that is run
    size_t *magnifiers; // in the same way
    size_t magnifier_count;
} Emulation;

static size_t lane_of(Conversion conversion) {
    return LANE_EXACT + 1 + conversion;
}

static bool is_going(const Emulation *emulation, Conversion conversion) {
    return emulation->conversions[conversion].failure.status == STATUS_OK &&
           (conversion == CONVERSION_ROUNDED || emulation->has_kept);
}

static void follow_error(Emulation *emulation, const Visit *visit, Conversion conversion) {
    const Wire *first = visit->outputs[0];
    const bool is_last = conversion == CONVERSION_KEPT || !emulation->has_kept;
    const Change change = value_change(first->lanes[LANE_EXACT], first->lanes[lane_of(conversion)]);
    // Where an overflow does no harm, it is no news.
    const NodeReport *report = &emulation->nodes[visit->index];
    const bool matters =
        change_matters(change) && (report->keep || !(report->largest >= HALF_LEAST_INFINITE));
    if (matters && emulation->conversions[conversion].drift == NO_INDEX) {
        emulation->conversions[conversion].drift = visit->index;
    }
    if (!is_last) {
        return;
    }
    double before = 0;
    for (size_t i = 0; i < visit->session.input_count; i++) {
        const size_t maker = visit->inputs[i]->maker;
        before = fmax(before, maker == NO_INDEX ? 0 : emulation->errors[maker]);
    }
    emulation->errors[visit->index] = change.error;
    if (matters && change.error > MAGNIFICATION * before) {
        emulation->magnifiers[emulation->magnifier_count++] = visit->index;
    }
}

// A kept node rounds nothing. Any other rounds what it reads, which a kept node may have made.
static bool run_conversion(Emulation *emulation, const Visit *visit, Conversion conversion,
                           Value **values, Error *error) {
    const RuntimeSession *session = &visit->session;
    const size_t lane = lane_of(conversion);
    const bool rounds = conversion == CONVERSION_ROUNDED || !emulation->nodes[visit->index].keep;
    Value **made = values + session->input_count;
    bool ok = true;
    for (size_t i = 0; i < session->input_count; i++) {
        values[i] = rounds && input_is_rounded(visit, i)
                        ? wire_rounded(visit->inputs[i], lane, error)
                        : value_share(wire_lane(visit->inputs[i], lane));
        ok &= values[i] != NULL;
    }
    Error *failure = &emulation->conversions[conversion].failure;
    const bool ran = ok && runtime_session_run(session, values, made, failure);
    for (size_t i = 0; i < session->input_count; i++) {
        value_release(values[i]);
    }
    if (!ran) {
        error_set(failure, STATUS_ERROR, "a %s node fails on the rounded values: %s",
                  visit->node->op_type, failure->message);
        return ok;
    }
    for (size_t i = 0; i < session->output_count; i++) {
        Wire *wire = visit->outputs[i];
        wire->lanes[lane] = made[i];
        if (rounds) {
            wire->lanes[lane] = wire_rounded(wire, lane, error);
            value_release(made[i]);
            ok &= wire->lanes[lane] != NULL;
        }
    }
    if (ok) {
        follow_error(emulation, visit, conversion);
    }
    return ok;
}

static bool on_node(void *context, const Visit *visit, Error *error) {
    Emulation *emulation = context;
    Value **values =
        allocate(visit->session.input_count + visit->session.output_count, sizeof(Value *), error);
    bool ok = values != NULL;
    for (Conversion conversion = 0; ok && !visit->is_constant && conversion < CONVERSION_COUNT;
         conversion++) {
        ok = !is_going(emulation, conversion) ||
             run_conversion(emulation, visit, conversion, values, error);
    }
    free((void *)values);
    return ok;
}

static void on_branch(void *context, size_t node, const Wire *condition) {
    (void)node;
    Emulation *emulation = context;
    for (Conversion conversion = 0; conversion < CONVERSION_COUNT; conversion++) {
        const Value *own = wire_lane(condition, lane_of(conversion));
        if (is_going(emulation, conversion) &&
            change_matters(value_change(condition->lanes[LANE_EXACT], own))) {
            error_set(&emulation->conversions[conversion].failure, STATUS_ERROR,
                      "an If node takes the other branch");
        }
    }
}

// Class scores are a vector, or a matrix with a row for each sample, which may be an image of one
// pixel. A third axis of size 1 is more often a detector's score for each of its anchors.
static size_t count_classes(const Value *value) {
    const Dims *dims = &value->dims;
    const size_t rank = dims->rank == 4 && dims->at[2] * dims->at[3] == 1 ? 2 : dims->rank;
    const size_t classes = rank == 1 || rank == 2 ? value->dims.at[rank - 1] : 0;
    return value_floats(value) && classes > 1 ? classes : 0;
}

// NO_INDEX where a score is NaN.
static size_t top_of(const float *scores, size_t classes) {
    size_t top = 0;
    for (size_t i = 0; i < classes; i++) {
        if (isnan(scores[i])) {
            return NO_INDEX;
        }
        top = scores[i] > scores[top] ? i : top;
    }
    return top;
}

static double class_number(size_t top) {
    return top == NO_INDEX ? NAN : (double)top;
}

// A class that ties with the first in fp32 is as right as it is.
static OutputInWay compare_output(const Value *exact, const Value *other, bool may_be_masked) {
    OutputInWay result = {output_change(exact, other, may_be_masked), NAN, NAN};
    const size_t classes = dims_equal(&exact->dims, &other->dims) ? count_classes(exact) : 0;
    for (size_t first = 0; classes > 0 && first < exact->count; first += classes) {
        const float *scores = value_floats(exact) + first;
        const size_t right = top_of(scores, classes);
        const size_t got = top_of(value_floats(other) + first, classes);
        if (first == 0) {
            result.top = class_number(got);
            result.rows_changed = 0;
        }
        result.rows_changed +=
            right != NO_INDEX && (got == NO_INDEX || scores[got] < scores[right]);
    }
    return result;
}

static bool on_output(void *context, size_t position, const Wire *wire, Error *error) {
    (void)error;
    Emulation *emulation = context;
    const Value *exact = wire->lanes[LANE_EXACT];
    const size_t classes = count_classes(exact);
    OutputReport *report = &emulation->outputs[position];
    *report = (OutputReport){
        .elements = isnan(value_change(exact, exact).error) ? NAN : (double)exact->count,
        .zeros = value_floats(exact) || exact->count == 0 ? 0 : NAN,
        .is_whole = !element_types[exact->type].is_real,
        .rows = classes ? (double)exact->count / (double)classes : NAN,
        .top = classes ? class_number(top_of(value_floats(exact), classes)) : NAN};
    for (size_t i = 0; value_floats(exact) && i < exact->count; i++) {
        const float value = value_floats(exact)[i];
        report->nonfinite += isnan(value) || value == INFINITY; // -Inf is a mask, or a log of 0
        report->zeros += value == 0;
    }
    const bool may_be_masked = wire->maker == NO_INDEX || !emulation->nodes[wire->maker].keep;
    for (Conversion conversion = 0; conversion < CONVERSION_COUNT; conversion++) {
        report->conversions[conversion] =
            is_going(emulation, conversion)
                ? compare_output(exact, wire_lane(wire, lane_of(conversion)), may_be_masked)
                : (OutputInWay){{NAN, NAN}, NAN, NAN};
    }
    return true;
}

static size_t count_outputs(const Inference *inference) {
    return ((const Onnx__ModelProto *)inference->network->message)->graph->n_output;
}

static bool emulate(const Inference *inference, Emulation *emulation, Error *error) {
    const Watcher watcher = {emulation, NULL, on_node, on_branch, on_output};
    emulation->magnifier_count = 0;
    for (size_t i = 0; i < inference->network->node_count; i++) {
        emulation->has_kept |= emulation->nodes[i].keep;
    }
    for (Conversion conversion = 0; conversion < CONVERSION_COUNT; conversion++) {
        emulation->conversions[conversion] = (ConversionReport){.drift = NO_INDEX};
    }
    return walk_network(inference, &watcher, error);
}

// The largest error that the keep list leaves in an output; infinite where one breaks.
static double error_left(const Inference *inference, const Emulation *emulation) {
    const Conversion last = emulation->has_kept ? CONVERSION_KEPT : CONVERSION_ROUNDED;
    double worst = is_going(emulation, last) ? 0 : INFINITY;
    for (size_t i = 0; i < count_outputs(inference); i++) {
        const OutputInWay *output = &emulation->outputs[i].conversions[last];
        worst = fmax(worst, output_output_status(output) == OUTPUT_STATUS_BREAKS
                                ? INFINITY
                                : output->change.error);
    }
    return worst;
}

static bool keep_magnifiers(const Inference *inference, const Emulation *emulation,
                            const Edges *edges, NodeReport *nodes) {
    bool grew = false;
    for (size_t i = 0; i < emulation->magnifier_count; i++) {
        NodeReport *node = &nodes[emulation->magnifiers[i]];
        if (!finding_is_a_cause(node->finding)) {
            node->finding = NODE_MAGNIFIES;
            node->figure = emulation->errors[emulation->magnifiers[i]];
        }
        grew |= keep_with_makers(edges, nodes, emulation->magnifiers[i], MAKERS_KEPT);
    }
    keep_close(edges, nodes);
    for (NodeReport *node = nodes; node < nodes + inference->network->node_count; node++) {
        node->finding =
            node->keep && !finding_is_a_cause(node->finding) ? NODE_CARRIES : node->finding;
    }
    return grew;
}

bool emulation_run(const Inference *inference, const Edges *edges, Inspection *inspection,
                   Error *error) {
    const size_t count = inference->network->node_count;
    NodeReport *nodes = allocate(count, sizeof *nodes, error);
    Emulation emulation = {.nodes = nodes,
                           .outputs =
                               allocate(count_outputs(inference), sizeof(OutputReport), error),
                           .errors = allocate(count, sizeof(double), error),
                           .magnifiers = allocate(count, sizeof(size_t), error)};
    bool ok = nodes && emulation.outputs && emulation.errors && emulation.magnifiers;
    if (ok) {
        memcpy(nodes, inspection->nodes, count * sizeof *nodes);
    }
    double least = INFINITY;
    for (size_t retries = 0; ok && (ok = emulate(inference, &emulation, error)); retries++) {
        const double left = error_left(inference, &emulation);
        const bool restored = left <= ACCURACY_TOLERANCE;
        if (retries == 0 || restored || MAGNIFICATION * left < least) {
            least = left;
            memcpy(inspection->nodes, nodes, count * sizeof *nodes);
            memcpy(inspection->outputs, emulation.outputs,
                   count_outputs(inference) * sizeof(OutputReport));
            memcpy(inspection->conversions, emulation.conversions, sizeof emulation.conversions);
            inspection->has_outputs = true;
        }
        if (restored || retries == MOST_RETRIES ||
            !keep_magnifiers(inference, &emulation, edges, nodes)) {
            break;
        }
    }
    free(emulation.magnifiers);
    free(emulation.errors);
    free(emulation.outputs);
    free(nodes);
    return ok;
}
