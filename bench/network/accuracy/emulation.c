// The whole network with every node's output rounded to fp16, with and without the keep list.
// Inside a node the arithmetic stays in fp32. A tensor has a variant for each conversion.
#include "network/accuracy/passes.h"

#include <stdlib.h>

// A node magnifies rounding where it changes a value, with this many times its inputs' error.
#define MAGNIFICATION 8.0

enum {
    MOST_RETRIES = 3,
    PRODUCERS_KEPT = 3 // steps back from such a node: as far as the squares of a variance
};

typedef struct {
    const NodeReport *nodes;
    bool has_kept;
    OutputReport *outputs;
    ConversionReport conversions[CONVERSION_COUNT];
    size_t output_count;
    double *errors;     // of each node's output, in the last conversion that is run
    size_t *magnifiers; // likewise
    size_t magnifier_count;
} Emulation;

_Static_assert((int)CONVERSION_SERIAL <= MOST_VARIANTS, "each conversion needs a variant");

static bool is_running(const Emulation *emulation, Conversion conversion) {
    return emulation->conversions[conversion].failure.status == STATUS_OK &&
           (conversion == CONVERSION_ROUNDED || emulation->has_kept);
}

static void follow_error(Emulation *emulation, const NodeRun *run, Conversion conversion) {
    const TracedTensor *first = run->outputs[0];
    const bool is_last = conversion == CONVERSION_KEPT || !emulation->has_kept;
    const ValueChange change = value_change(first->exact, first->variants[conversion], true);
    // An overflow that was found harmless does not count as a change.
    const NodeReport *report = &emulation->nodes[run->index];
    const bool matters =
        change_matters(change) && (report->keep || !(report->largest >= HALF_LEAST_INFINITE));
    if (matters && emulation->conversions[conversion].drift == NO_INDEX) {
        emulation->conversions[conversion].drift = run->index;
    }
    if (!is_last) {
        return;
    }
    double before = 0;
    for (size_t i = 0; i < run->session.input_count; i++) {
        const size_t producer = run->inputs[i]->producer;
        before = fmax(before, producer == NO_INDEX ? 0 : emulation->errors[producer]);
    }
    emulation->errors[run->index] = change.error;
    if (matters && change.error > MAGNIFICATION * before) {
        emulation->magnifiers[emulation->magnifier_count++] = run->index;
    }
}

// A kept node rounds nothing. Any other rounds what it reads, which a kept node may have made.
static bool run_conversion(Emulation *emulation, const NodeRun *run, Conversion conversion,
                           Error *error) {
    const RuntimeSession *session = &run->session;
    const bool rounds = conversion == CONVERSION_ROUNDED || !emulation->nodes[run->index].keep;
    bool ok = true;
    for (size_t i = 0; i < session->input_count; i++) {
        RuntimeValue *value = traced_variant(run->inputs[i], conversion);
        run->arguments[i] = rounds && input_is_rounded(run, i)
                                ? value_rounded(value, run->inputs[i]->is_constant, error)
                                : value_share(value);
        ok &= run->arguments[i] != NULL;
    }
    Error *failure = &emulation->conversions[conversion].failure;
    const bool ran = ok && runtime_session_run(session, run->arguments, run->results, failure);
    for (size_t i = 0; i < session->input_count; i++) {
        value_release(run->arguments[i]);
    }
    if (!ran) {
        error_set(failure, STATUS_ERROR, "a %s node fails on the rounded values: %s",
                  run->node->op_type, failure->message);
        return ok;
    }
    for (size_t i = 0; i < session->output_count; i++) {
        RuntimeValue *made = run->results[i];
        run->outputs[i]->variants[conversion] =
            rounds ? value_rounded(made, false, error) : value_share(made);
        ok &= run->outputs[i]->variants[conversion] != NULL;
        value_release(made);
    }
    if (ok) {
        follow_error(emulation, run, conversion);
    }
    return ok;
}

static bool on_node(void *context, const NodeRun *run, Error *error) {
    bool ok = true;
    for (Conversion each = 0; ok && !run->is_constant && each < CONVERSION_SERIAL; each++) {
        ok = !is_running(context, each) || run_conversion(context, run, each, error);
    }
    return ok;
}

static void on_branch(void *context, const TracedTensor *condition) {
    Emulation *emulation = context;
    for (Conversion each = 0; each < CONVERSION_SERIAL; each++) {
        if (is_running(emulation, each) &&
            change_matters(value_change(condition->exact, traced_variant(condition, each), true))) {
            error_set(&emulation->conversions[each].failure, STATUS_ERROR,
                      "an If node takes the other branch");
        }
    }
}

// Class scores are a vector, or a matrix with a row for each sample, which may be an image of one
// pixel. A third axis of size 1 is more often a detector's score for each of its anchors.
static size_t count_classes(const RuntimeValue *value) {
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
static ConvertedOutput compare_output(const RuntimeValue *exact, const RuntimeValue *other,
                                      bool may_be_masked) {
    ConvertedOutput result = {value_change(exact, other, may_be_masked), NAN, NAN};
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

static void on_output(void *context, size_t position, const TracedTensor *tensor) {
    Emulation *emulation = context;
    const RuntimeValue *exact = tensor->exact;
    const size_t classes = count_classes(exact);
    OutputReport *report = &emulation->outputs[position];
    *report = (OutputReport){
        .elements = isnan(value_change(exact, exact, true).error) ? NAN : (double)exact->count,
        .zeros = value_floats(exact) || exact->count == 0 ? 0 : NAN,
        .is_whole = !element_types[exact->type].is_real,
        .rows = classes ? (double)exact->count / (double)classes : NAN,
        .top = classes ? class_number(top_of(value_floats(exact), classes)) : NAN};
    for (size_t i = 0; value_floats(exact) && i < exact->count; i++) {
        const float value = value_floats(exact)[i];
        report->nonfinite += isnan(value) || value == INFINITY; // -Inf is a mask, or a log of 0
        report->zeros += value == 0;
    }
    const bool may_be_masked =
        tensor->producer == NO_INDEX || !emulation->nodes[tensor->producer].keep;
    for (Conversion conversion = 0; conversion < CONVERSION_SERIAL; conversion++) {
        report->conversions[conversion] =
            is_running(emulation, conversion)
                ? compare_output(exact, traced_variant(tensor, conversion), may_be_masked)
                : (ConvertedOutput){{NAN, NAN}, NAN, NAN};
    }
}

static bool emulate(const Inference *inference, Emulation *emulation, Error *error) {
    const Observer observer = {emulation, on_node, NULL, on_branch, on_output};
    emulation->magnifier_count = 0;
    for (size_t i = 0; i < inference->network->node_count; i++) {
        emulation->has_kept |= emulation->nodes[i].keep;
    }
    for (Conversion conversion = 0; conversion < CONVERSION_SERIAL; conversion++) {
        emulation->conversions[conversion] = (ConversionReport){.drift = NO_INDEX};
    }
    return interpret_network(inference, &observer, error);
}

// The largest error that the keep list leaves in an output; infinite where one breaks.
static double error_left(const Emulation *emulation) {
    const Conversion last = emulation->has_kept ? CONVERSION_KEPT : CONVERSION_ROUNDED;
    double worst = is_running(emulation, last) ? 0 : INFINITY;
    for (size_t i = 0; i < emulation->output_count; i++) {
        const ConvertedOutput *output = &emulation->outputs[i].conversions[last];
        worst = fmax(worst, converted_output_status(output) == OUTPUT_STATUS_BREAKS
                                ? INFINITY
                                : output->change.error);
    }
    return worst;
}

static bool keep_magnifiers(const Inference *inference, const Emulation *emulation,
                            const NodeEdges *edges, NodeReport *nodes) {
    bool grew = false;
    for (size_t i = 0; i < emulation->magnifier_count; i++) {
        NodeReport *node = &nodes[emulation->magnifiers[i]];
        if (!finding_is_a_cause(node->finding)) {
            node->finding = NODE_MAGNIFIES;
            node->figure = emulation->errors[emulation->magnifiers[i]];
        }
        grew |= keep_with_producers(edges, nodes, emulation->magnifiers[i], PRODUCERS_KEPT);
    }
    keep_close(edges, nodes);
    for (NodeReport *node = nodes; node < nodes + inference->network->node_count; node++) {
        node->finding =
            node->keep && !finding_is_a_cause(node->finding) ? NODE_CARRIES : node->finding;
    }
    return grew;
}

bool emulation_run(const Inference *inference, const NodeEdges *edges, Inspection *inspection,
                   Error *error) {
    const size_t count = inference->network->node_count;
    const size_t outputs = onnx_model(inference->network)->graph->n_output;
    NodeReport *nodes = allocate(count, sizeof *nodes, error);
    Emulation emulation = {.nodes = nodes,
                           .outputs = allocate(outputs, sizeof(OutputReport), error),
                           .output_count = outputs,
                           .errors = allocate(count, sizeof(double), error),
                           .magnifiers = allocate(count, sizeof(size_t), error)};
    bool ok = nodes && emulation.outputs && emulation.errors && emulation.magnifiers;
    if (ok) {
        memcpy(nodes, inspection->nodes, count * sizeof *nodes);
    }
    double least = INFINITY;
    bool again = ok;
    for (size_t retries = 0; again; retries++) {
        ok = emulate(inference, &emulation, error);
        const double left = error_left(&emulation);
        const bool restored = left <= ACCURACY_TOLERANCE;
        if (ok && (retries == 0 || restored || MAGNIFICATION * left < least)) {
            least = left;
            memcpy(inspection->nodes, nodes, count * sizeof *nodes);
            memcpy(inspection->outputs, emulation.outputs, outputs * sizeof(OutputReport));
            memcpy(inspection->conversions, emulation.conversions, sizeof emulation.conversions);
            inspection->has_outputs = true;
        }
        again = ok && !restored && retries < MOST_RETRIES &&
                keep_magnifiers(inference, &emulation, edges, nodes);
    }
    free(emulation.magnifiers);
    free(emulation.errors);
    free(emulation.outputs);
    free(nodes);
    return ok;
}
