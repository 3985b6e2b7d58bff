#include "network/accuracy/ranges.h"

#include "network/accuracy/shadow.h"
#include "network/accuracy/sums.h"
#include "network/onnx/graph.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Network *network;
    Inspection *inspection;
    Edges *edges;
    int64_t opset;
} Survey;

// What a node's inputs, and then its outputs, turn out to be.
typedef struct {
    unsigned marks_in, marks_out;
    bool has_reals, has_doubles;
    double large_source, small_source, epsilon; // NaN where there is none
    double least;
    bool is_harmed, inherits;
} Evidence;

static bool is_source(const Wire *wire) {
    return wire->is_constant || wire->maker == NO_INDEX;
}

static bool on_source(void *context, Wire *wire, Error *error) {
    (void)context;
    Shading shading;
    return shadow_cast(wire, NULL, &shading, error);
}

static void capture_operands(const Survey *survey, const Visit *visit) {
    const Network *network = survey->network;
    const NameSet names = {visit->session.input_names, visit->session.input_count};
    for (size_t i = 0; i < network->layer_count; i++) {
        for (size_t j = 0; network->layers[i].node == visit->index && j < MOST_OPERANDS; j++) {
            Capture *capture = &survey->inspection->captures[i][j];
            const TensorView *view = &network->layers[i].operands[j];
            const Tensor *tensor = capture->values ? &network->tensors[view->tensor] : NULL;
            const size_t found = tensor ? name_set_find(&names, tensor->name) : NO_INDEX;
            const Value *value = found == NO_INDEX ? NULL : visit->inputs[found]->lanes[LANE_EXACT];
            if (tensor && value_floats(value) && dims_equal(&value->dims, &tensor->dims)) {
                view_gather(view, value_floats(value), capture->values);
                capture->is_there = true;
            }
        }
    }
}

static unsigned marks_of(const Visit *visit, size_t input) {
    return input_is_rounded(visit, input) ? visit->inputs[input]->marks : 0;
}

static Evidence look_at_inputs(const Visit *visit) {
    static const char *const guards[] = {"Add", "Max", "Clip", NULL};
    Evidence evidence = {.large_source = NAN, .small_source = NAN, .epsilon = NAN, .least = NAN};
    for (size_t i = 0; i < visit->session.input_count; i++) {
        const Value *value = visit->inputs[i]->lanes[LANE_EXACT];
        const unsigned marks = marks_of(visit, i);
        evidence.marks_in |= marks;
        evidence.has_reals |= element_types[value->type].is_real;
        if (!marks || !is_source(visit->inputs[i])) {
            continue;
        }
        const HalfRange range = value_range(value);
        if (marks & MARK_OVERFLOWS) {
            evidence.large_source = fmax(evidence.large_source, range.largest);
        } else {
            evidence.small_source = fmin(evidence.small_source, range.least);
        }
        if (range.count == 1 && range.flushed == 1 && node_among(visit->node, guards)) {
            evidence.epsilon = range.least;
        }
    }
    return evidence;
}

// `values` has room for those of the inputs and the outputs.
static bool look_at_outputs(const Visit *visit, Value **values, NodeReport *report,
                            Evidence *evidence, Error *error) {
    const RuntimeSession *session = &visit->session;
    Value **made = values + session->input_count;
    for (size_t i = 0; i < session->input_count; i++) {
        values[i] = wire_lane(visit->inputs[i], marks_of(visit, i) ? LANE_SHADOW : LANE_EXACT);
    }
    Error refusal;
    evidence->is_harmed =
        evidence->marks_in && !runtime_session_run(session, values, made, &refusal);
    bool ok = true;
    for (size_t i = 0; i < session->output_count; i++) {
        Wire *wire = visit->outputs[i];
        const Value *exact = wire->lanes[LANE_EXACT];
        Shading shading = {.is_harmed = false};
        ok = ok && shadow_cast(wire, made[i], &shading, error);
        if (exact->is_sequence && made[i]) {
            wire->lanes[LANE_SHADOW] = value_share(made[i]);
            wire->marks = evidence->marks_in;
        }
        value_release(made[i]);
        const bool is_from_source = (evidence->marks_in & ~MARK_UNDERFLOWS) == MARK_OVERFLOWS;
        wire->marks |= wire->marks & MARK_OVERFLOWS && !is_from_source ? MARK_GREW : 0;
        evidence->marks_out |= wire->marks;
        evidence->is_harmed |= shading.is_harmed;
        evidence->inherits |= shading.inherits || exact->is_sequence;
        evidence->has_reals |= element_types[exact->type].is_real;
        evidence->has_doubles |= element_types[exact->type].is_real && exact->type != ELEMENT_FP32;
        report->makes_only_reals &= exact->type == ELEMENT_FP32;
        if (value_floats(exact)) {
            report->largest = fmax(report->largest, shading.range.largest);
            evidence->least = fmin(evidence->least, shading.range.least);
        }
    }
    return ok;
}

static void find(NodeReport *report, NodeFinding finding, double figure) {
    if (report->finding == NODE_FINE) {
        report->finding = finding;
        report->figure = figure;
    }
}

// The first finding that applies stands. Most matter only if the node ends up kept: see settle.
static void judge(const Evidence *evidence, const HiddenSums *sums, NodeReport *report) {
    const bool reads_large = evidence->marks_in & MARK_OVERFLOWS;
    const bool suffers = evidence->is_harmed || evidence->inherits;
    const bool sum_overflows = sums->largest >= HALF_LEAST_INFINITE;
    const bool starts_overflow = evidence->marks_out & MARK_OVERFLOWS && !reads_large;
    report->keep = evidence->is_harmed || !isnan(sums->lost_variance) ||
                   (sum_overflows && !(evidence->marks_out & MARK_OVERFLOWS));
    if (starts_overflow) {
        find(report, NODE_OVERFLOWS, report->largest);
    }
    if (!isnan(evidence->large_source)) {
        find(report, NODE_READS_LARGE, evidence->large_source);
    }
    if (reads_large) {
        find(report, NODE_CARRIES, NAN);
    }
    if (sum_overflows) {
        find(report, NODE_SUM_OVERFLOWS, sums->largest);
    }
    if (!isnan(sums->lost_variance)) {
        find(report, NODE_LOSES_VARIANCE, sums->lost_variance);
    }
    if (!isnan(evidence->epsilon) || (sums->epsilon > 0 && round_to_half(sums->epsilon) == 0)) {
        find(report, NODE_LOSES_EPSILON, fmin(evidence->epsilon, sums->epsilon));
    }
    if (suffers && !isnan(evidence->small_source)) {
        find(report, NODE_READS_SMALL, evidence->small_source);
    }
    if (evidence->marks_out & MARK_UNDERFLOWS && !suffers) {
        find(report, NODE_UNDERFLOWS, evidence->least);
    }
}

// An overflow among the inputs explains any harm, so their tiny entries then get no blame.
static bool add_edges(Edges *edges, const Visit *visit, const Evidence *evidence, Error *error) {
    const bool blames_small =
        !(evidence->marks_in & MARK_OVERFLOWS) && (evidence->is_harmed || evidence->inherits);
    for (size_t i = 0; i < visit->session.input_count; i++) {
        const Wire *wire = visit->inputs[i];
        const bool is_large = marks_of(visit, i) & MARK_OVERFLOWS;
        const Edge edge = {wire->maker, visit->index, wire->is_constant, is_large,
                           is_large || (blames_small && marks_of(visit, i))};
        if (wire->maker != NO_INDEX && wire->lanes[LANE_EXACT]->type == ELEMENT_FP32 &&
            !edges_add(edges, edge, error)) {
            return false;
        }
    }
    return true;
}

static bool on_node(void *context, const Visit *visit, Error *error) {
    const Survey *survey = context;
    capture_operands(survey, visit);
    if (visit->is_constant) {
        return true;
    }
    NodeReport *report = &survey->inspection->nodes[visit->index];
    Evidence evidence = look_at_inputs(visit);
    HiddenSums sums;
    Value **values =
        allocate(visit->session.input_count + visit->session.output_count, sizeof(Value *), error);
    const bool ok = values && look_at_outputs(visit, values, report, &evidence, error) &&
                    sums_hidden_in(visit, survey->opset, &sums, error) &&
                    add_edges(survey->edges, visit, &evidence, error);
    free((void *)values);
    if (ok) {
        report->ran = evidence.has_reals;
        report->is_opaque = evidence.has_reals && (sums.is_opaque || evidence.has_doubles);
        report->sum = sums.largest;
        judge(&evidence, &sums, report);
    }
    return ok;
}

// No node is left to bring these values back into range.
static bool on_output(void *context, size_t position, const Wire *wire, Error *error) {
    (void)position;
    (void)error;
    const Survey *survey = context;
    if (wire->maker != NO_INDEX && wire->lanes[LANE_SHADOW] &&
        change_matters(output_change(wire->lanes[LANE_EXACT], wire->lanes[LANE_SHADOW],
                                     !(wire->marks & MARK_GREW)))) {
        survey->inspection->nodes[wire->maker].keep = true;
    }
    return true;
}

// Turns what was suspected into what was found, now that it is known which nodes are kept.
static void settle(NodeReport *report) {
    const NodeFinding suspected = report->finding;
    const double reach = fmax(report->largest, report->sum);
    if (report->keep) {
        report->finding = suspected == NODE_LOSES_EPSILON && isnan(report->sum) ? NODE_READS_SMALL
                          : finding_is_a_cause(suspected)                       ? suspected
                                                                                : NODE_CARRIES;
    } else if (suspected == NODE_OVERFLOWS || suspected == NODE_READS_LARGE) {
        report->finding = suspected == NODE_OVERFLOWS ? NODE_SATURATES : NODE_MASKS;
    } else if (suspected != NODE_CARRIES && reach > HALF_MAX / 2) {
        report->finding = NODE_IS_NEAR;
        report->figure = reach;
    } else if (suspected != NODE_LOSES_EPSILON) {
        report->finding = NODE_FINE;
    }
}

bool ranges_survey(const Inference *inference, Inspection *inspection, Edges *edges, Error *error) {
    const Network *network = inference->network;
    const Onnx__ModelProto *model = network->message;
    Survey survey = {network, inspection, edges,
                     standard_opset(model->opset_import, model->n_opset_import, 0)};
    const Watcher watcher = {&survey, on_source, on_node, NULL, on_output};
    if (!walk_network(inference, &watcher, error)) {
        return false;
    }
    keep_close(edges, inspection->nodes);
    for (size_t i = 0; i < network->node_count; i++) {
        settle(&inspection->nodes[i]);
    }
    return true;
}
