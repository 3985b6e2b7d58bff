// Finds the nodes whose values leave fp16's range, and whether that does harm.
#include "network/accuracy/ranges.h"

#include "network/accuracy/passes.h"

typedef struct {
    const Network *network;
    Inspection *inspection;
    NodeEdges *edges;
    int64_t opset;
} RangeCheck;

// What a node's inputs, and then its outputs, turn out to be.
typedef struct {
    unsigned flags_in, flags_out;
    bool has_reals, has_doubles;
    double large_source, small_source, epsilon; // NaN where there is none
    double least;
    bool is_harmed, inherits;
} RangeEvidence;

static bool on_source(TracedTensor *tensor, Error *error) {
    ShadowResult result;
    return shadow_update(tensor, NULL, &result, error);
}

static void capture_operands(const RangeCheck *check, const NodeRun *run) {
    const Network *network = check->network;
    for (size_t i = 0; i < network->layer_count; i++) {
        for (size_t j = 0; network->layers[i].node == run->index && j < MOST_OPERANDS; j++) {
            CapturedOperand *capture = &check->inspection->captures[i][j];
            const TensorView *view = &network->layers[i].operands[j];
            const Tensor *tensor = capture->values ? &network->tensors[view->tensor] : NULL;
            const RuntimeValue *value = tensor ? node_run_find(run, tensor->name) : NULL;
            if (value_floats(value) && dims_equal(&value->dims, &tensor->dims)) {
                view_gather(view, value_floats(value), capture->values);
                capture->is_there = true;
            }
        }
    }
}

static unsigned flags_of(const NodeRun *run, size_t input) {
    return input_is_rounded(run, input) ? run->inputs[input]->flags : 0;
}

static RangeEvidence look_at_inputs(const NodeRun *run) {
    RangeEvidence evidence = {
        .large_source = NAN, .small_source = NAN, .epsilon = NAN, .least = NAN};
    for (size_t i = 0; i < run->session.input_count; i++) {
        const RuntimeValue *value = run->inputs[i]->exact;
        const unsigned flags = flags_of(run, i);
        evidence.flags_in |= flags;
        evidence.has_reals |= element_types[value->type].is_real;
        if (!flags || (!run->inputs[i]->is_constant && run->inputs[i]->producer != NO_INDEX)) {
            continue;
        }
        const HalfRange range = value_range(value);
        if (flags & FLAG_OVERFLOWS) {
            evidence.large_source = fmax(evidence.large_source, range.largest);
        } else {
            evidence.small_source = fmin(evidence.small_source, range.least);
        }
        if (range.count == 1 && range.flushed == 1 && node_among(run->node, "Add Max Clip")) {
            evidence.epsilon = range.least;
        }
    }
    return evidence;
}

static bool look_at_outputs(const NodeRun *run, NodeReport *report, RangeEvidence *evidence,
                            Error *error) {
    const RuntimeSession *session = &run->session;
    RuntimeValue **made = run->results;
    for (size_t i = 0; i < session->input_count; i++) {
        run->arguments[i] =
            flags_of(run, i) ? traced_variant(run->inputs[i], SHADOW) : run->inputs[i]->exact;
    }
    Error refusal;
    memset((void *)made, 0, session->output_count * sizeof(RuntimeValue *));
    evidence->is_harmed =
        evidence->flags_in && !runtime_session_run(session, run->arguments, made, &refusal);
    bool ok = true;
    for (size_t i = 0; i < session->output_count; i++) {
        TracedTensor *tensor = run->outputs[i];
        const RuntimeValue *exact = tensor->exact;
        ShadowResult result = {.is_harmed = false};
        ok = ok && shadow_update(tensor, made[i], &result, error);
        if (exact->is_sequence && made[i]) {
            tensor->variants[SHADOW] = value_share(made[i]);
            tensor->flags = evidence->flags_in;
        }
        value_release(made[i]);
        const bool is_from_source = (evidence->flags_in & ~FLAG_UNDERFLOWS) == FLAG_OVERFLOWS;
        tensor->flags |= tensor->flags & FLAG_OVERFLOWS && !is_from_source ? FLAG_GREW : 0;
        evidence->flags_out |= tensor->flags;
        evidence->is_harmed |= result.is_harmed;
        evidence->inherits |= result.inherits || exact->is_sequence;
        evidence->has_reals |= element_types[exact->type].is_real;
        evidence->has_doubles |= element_types[exact->type].is_real && exact->type != ELEMENT_FP32;
        report->makes_only_reals &= exact->type == ELEMENT_FP32;
        if (value_floats(exact)) {
            report->largest = fmax(report->largest, result.range.largest);
            evidence->least = fmin(evidence->least, result.range.least);
        }
    }
    return ok;
}

// The first finding that applies stands. Most matter only if the node ends up kept: see conclude.
static void suspect(const RangeEvidence *evidence, const HiddenSums *sums, NodeReport *report) {
    const bool reads_large = evidence->flags_in & FLAG_OVERFLOWS;
    const bool makes_large = evidence->flags_out & FLAG_OVERFLOWS;
    const bool suffers = evidence->is_harmed || evidence->inherits;
    const bool sum_overflows = sums->largest >= HALF_LEAST_INFINITE;
    const bool loses_epsilon =
        !isnan(evidence->epsilon) || (sums->epsilon > 0 && round_to_half(sums->epsilon) == 0);
    const struct {
        bool applies;
        NodeFinding finding;
        double figure;
    } findings[] = {
        {makes_large && !reads_large, NODE_OVERFLOWS, report->largest},
        {!isnan(evidence->large_source), NODE_READS_LARGE, evidence->large_source},
        {reads_large, NODE_CARRIES, NAN},
        {sum_overflows, NODE_SUM_OVERFLOWS, sums->largest},
        {!isnan(sums->lost_variance), NODE_LOSES_VARIANCE, sums->lost_variance},
        {loses_epsilon, NODE_LOSES_EPSILON, fmin(evidence->epsilon, sums->epsilon)},
        {suffers && !isnan(evidence->small_source), NODE_READS_SMALL, evidence->small_source},
        {evidence->flags_out & FLAG_UNDERFLOWS && !suffers, NODE_UNDERFLOWS, evidence->least},
    };
    for (size_t i = 0; report->finding == NODE_FINE && i < COUNT_OF(findings); i++) {
        if (findings[i].applies) {
            report->finding = findings[i].finding;
            report->figure = findings[i].figure;
        }
    }
    report->keep =
        evidence->is_harmed || !isnan(sums->lost_variance) || (sum_overflows && !makes_large);
}

// An overflow among the inputs explains any harm, so their tiny entries then get no blame.
static bool add_edges(NodeEdges *edges, const NodeRun *run, const RangeEvidence *evidence,
                      Error *error) {
    const bool blames_small =
        !(evidence->flags_in & FLAG_OVERFLOWS) && (evidence->is_harmed || evidence->inherits);
    for (size_t i = 0; i < run->session.input_count; i++) {
        const TracedTensor *tensor = run->inputs[i];
        const bool is_large = flags_of(run, i) & FLAG_OVERFLOWS;
        if (tensor->producer == NO_INDEX || tensor->exact->type != ELEMENT_FP32) {
            continue;
        }
        NodeEdge *all = grow(edges->edges, edges->count, sizeof *all, error);
        if (!all) {
            return false;
        }
        edges->edges = all;
        all[edges->count++] = (NodeEdge){tensor->producer, run->index, tensor->is_constant,
                                         is_large, is_large || (blames_small && flags_of(run, i))};
    }
    return true;
}

static bool on_node(void *context, const NodeRun *run, Error *error) {
    const RangeCheck *check = context;
    capture_operands(check, run);
    if (run->is_constant) {
        return true;
    }
    NodeReport *report = &check->inspection->nodes[run->index];
    RangeEvidence evidence = look_at_inputs(run);
    HiddenSums sums;
    if (!look_at_outputs(run, report, &evidence, error) ||
        !hidden_sums_of(run, check->opset, &sums, error)) {
        return false;
    }
    report->ran = evidence.has_reals;
    report->is_opaque = evidence.has_reals && (sums.is_opaque || evidence.has_doubles);
    report->sum = sums.largest;
    suspect(&evidence, &sums, report);
    return add_edges(check->edges, run, &evidence, error);
}

// No node is left to bring these values back into range.
static void on_output(void *context, size_t position, const TracedTensor *tensor) {
    (void)position;
    const RuntimeValue *shadow = tensor->variants[SHADOW];
    if (tensor->producer != NO_INDEX && shadow &&
        change_matters(value_change(tensor->exact, shadow, !(tensor->flags & FLAG_GREW)))) {
        ((RangeCheck *)context)->inspection->nodes[tensor->producer].keep = true;
    }
}

// Turns what was suspected into what was found, now that it is known which nodes are kept.
static void conclude(NodeReport *report) {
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

bool ranges_check(const Inference *inference, Inspection *inspection, NodeEdges *edges,
                  Error *error) {
    const Network *network = inference->network;
    const Onnx__ModelProto *model = onnx_model(network);
    RangeCheck check = {network, inspection, edges,
                        standard_opset(model->opset_import, model->n_opset_import, 0)};
    const Observer observer = {&check, on_node, on_source, .output = on_output};
    if (!interpret_network(inference, &observer, error)) {
        return false;
    }
    keep_close(edges, inspection->nodes);
    for (size_t i = 0; i < network->node_count; i++) {
        conclude(&inspection->nodes[i]);
    }
    return true;
}
