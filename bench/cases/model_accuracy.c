#include "cases/model_accuracy.h"

#include "network/accuracy/inspection.h"
#include "support/messages.h"
#include "support/text.h"
#include "support/unicode.h"

#include <stdlib.h>
#include <string.h>

// On disk, in the operand store. The layers beyond it are left out, and the report counts them.
#define MOST_STORED_ELEMENTS ((size_t)1 << 29)

enum {
    MOST_SAMPLE_TEXT = 1000
};

typedef struct {
    Cases *cases;
    const Network *network;
    const char *subject;
    char sample[MOST_SAMPLE_TEXT];
    const Inspection *inspection; // NULL unless the network ran
    NodeReport *nodes;
    HalfRange weights;
    size_t stored, real, on_weights;
} AccuracyCheck;

// Without a run, a layer's weights are all that can put its node on the keep list.
static void check_weights(AccuracyCheck *check, const Layer *layer, const float *values,
                          size_t count) {
    HalfRange range = {0};
    half_range_add(&range, values, count);
    half_range_add(&check->weights, values, count);
    const bool is_large = range.overflowing > 0;
    if (!check->inspection && (is_large || half_range_loss(&range) > ACCURACY_TOLERANCE)) {
        check->nodes[layer->node] =
            (NodeReport){.makes_only_reals = true,
                         .keep = true,
                         .finding = is_large ? NODE_READS_LARGE : NODE_READS_SMALL,
                         .figure = is_large ? range.largest : range.least,
                         .largest = NAN,
                         .sum = NAN};
    }
}

// Leaves `stored` as it is where the values cannot be an operand.
static bool store(AccuracyCheck *check, const float *values, size_t count, StoredOperand *stored,
                  Error *error) {
    bool is_usable = count > 0 && count <= MOST_STORED_ELEMENTS - check->stored;
    for (size_t i = 0; i < count; i++) {
        is_usable &= isfinite(values[i]) != 0;
    }
    check->stored += is_usable ? count : 0;
    return !is_usable || store_append(values, count, stored, error);
}

static bool has_weights(const Network *network, const TensorView *view) {
    return view->tensor != NO_INDEX && element_types[network->tensors[view->tensor].type].is_real &&
           network_has_values(network, view->tensor);
}

static bool take_weights(AccuracyCheck *check, const Layer *layer, const TensorView *view,
                         StoredOperand *stored, Error *error) {
    const size_t count = dims_elements(&view->dims);
    if (count > MOST_STORED_ELEMENTS) {
        return true;
    }
    float *values = network_values(check->network, view->tensor, error);
    float *laid_out = values ? allocate(count, sizeof(float), error) : NULL;
    if (laid_out) {
        view_gather(view, values, laid_out);
        check_weights(check, layer, values,
                      dims_elements(&check->network->tensors[view->tensor].dims));
    }
    free(values);
    const bool ok = laid_out && store(check, laid_out, count, stored, error);
    free(laid_out);
    return ok;
}

static bool check_layer(AccuracyCheck *check, size_t index, Error *error) {
    const Layer *layer = &check->network->layers[index];
    const CaseSettings settings = settings_unlimited();
    PlanEntry entry = cases_entry(check->cases, &layer->shape, &settings);
    Problem *problem = &entry.subject.problem;
    size_t weights = 0;
    size_t operands = 0;
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        const TensorView *view = &layer->operands[i];
        const CapturedOperand *capture =
            check->inspection ? &check->inspection->captures[index][i] : NULL;
        const size_t count = dims_elements(&view->dims);
        const bool is_weight = has_weights(check->network, view);
        if (is_weight ? !take_weights(check, layer, view, &problem->stored[i], error)
                      : capture && capture->is_there &&
                            !store(check, capture->values, count, &problem->stored[i], error)) {
            return false;
        }
        operands += problem->stored[i].count > 0;
        weights += is_weight && problem->stored[i].count > 0;
    }
    const bool is_real = operands == MOST_OPERANDS;
    if (!is_real && weights == 0) {
        return true;
    }
    char text[MOST_SAMPLE_TEXT + 64];
    layer_operands_print(check->subject, is_real ? check->sample : NULL, text, sizeof text);
    check->real += is_real;
    check->on_weights += !is_real;
    problem->scale = 1;
    problem->inputs = is_real ? INPUTS_FILES : problem->inputs;
    entry.subject.label = layer->label;
    entry.subject.operands = text;
    entry.subject.network = check->subject;
    entry.settings.check_only = true;
    return plan_add(&check->cases->plan, &entry, error);
}

static bool is_stored_in_fp16(const Network *network) {
    for (size_t i = 0; i < network->tensor_count; i++) {
        if (network->tensors[i].is_weight && network->tensors[i].type == ELEMENT_FP16) {
            return true;
        }
    }
    return false;
}

static void add_facts(const AccuracyCheck *check, const char *not_run) {
    FactList *facts = &check->cases->facts;
    const Network *network = check->network;
    size_t kept = 0;
    for (size_t i = 0; i < network->node_count; i++) {
        kept += check->nodes[i].keep;
    }
    facts_begin(facts, TOPIC_ACCURACY, check->subject, "");
    facts_add_text(facts, ACCURACY_SAMPLE, check->sample);
    facts_add_number(facts, ACCURACY_KEPT, (double)kept);
    facts_add_number(facts, ACCURACY_WIDENED, is_stored_in_fp16(network));
    facts_add_number(facts, ACCURACY_LAYERS, (double)network->layer_count);
    facts_add_number(facts, ACCURACY_LAYERS_REAL, (double)check->real);
    facts_add_number(facts, ACCURACY_LAYERS_WEIGHTS, (double)check->on_weights);
    facts_add_number(facts, ACCURACY_WEIGHTS, (double)check->weights.count);
    if (check->weights.count > 0) {
        facts_add_number(facts, ACCURACY_WEIGHTS_LARGEST, check->weights.largest);
        facts_add_number(facts, ACCURACY_WEIGHTS_OVERFLOWING, (double)check->weights.overflowing);
        facts_add_number(facts, ACCURACY_WEIGHTS_SUBNORMAL, (double)check->weights.subnormal);
        facts_add_number(facts, ACCURACY_WEIGHTS_FLUSHED, (double)check->weights.flushed);
    }
    if (check->inspection) {
        facts_add_text(facts, ACCURACY_RUNTIME, check->inspection->runtime);
        inspection_add_facts(facts, check->subject, network, check->inspection);
    } else {
        facts_add_text(facts, ACCURACY_NOT_RUN, not_run);
    }
    for (size_t i = 0; i < network->node_count; i++) {
        if (check->nodes[i].ran || check->nodes[i].keep) {
            node_report_add_facts(facts, check->subject, network, i, &check->nodes[i]);
        }
    }
}

static Inspection *inspect(const Options *options, Network *network, const Samples *samples,
                           Error *error) {
    Feeds feeds;
    Inspection *inspection = feeds_make(network, samples->all, &feeds, error)
                                 ? inspect_network((Inference){network, feeds.all, feeds.count},
                                                   options->timeouts.phase_s, error)
                                 : NULL;
    feeds_free(&feeds);
    Error *failure = inspection ? &inspection->failure : NULL;
    if (!failure || failure->status == STATUS_OK) {
        return inspection;
    }
    if (failure->status != STATUS_ERROR) {
        error_set(failure, failure->status, "ONNX Runtime %s: %s",
                  failure->status == STATUS_UNSUPPORTED ? "is not available" : "failed",
                  failure->message);
    }
    say("fp16bench: the sample could not be checked in full: %s", failure->message);
    return inspection;
}

bool model_check_accuracy(Cases *cases, Network *network, const Samples *samples,
                          const char *subject, Error *error) {
    const bool is_onnx = network->format == NETWORK_ONNX;
    const char *not_run = is_onnx ? "no input was given with --sample"
                                  : "only ONNX networks can be run here; tf2onnx converts this one";
    Inspection *inspection = NULL;
    if (is_onnx && samples->count > 0) {
        if (!(inspection = inspect(cases->options, network, samples, error))) {
            return false;
        }
        not_run = inspection->failure.message;
    }
    const bool ran = inspection && inspection->has_ranges;
    NodeReport *blank = allocate(network->node_count, sizeof *blank, error);
    AccuracyCheck check = {.cases = cases,
                           .network = network,
                           .subject = subject,
                           .inspection = ran ? inspection : NULL,
                           .nodes = ran ? inspection->nodes : blank};
    if (ran) {
        text_copy(check.sample, sizeof check.sample, samples->all[0].name);
    }
    bool ok = blank != NULL;
    for (size_t i = 0; ok && i < network->layer_count; i++) {
        ok = network->layers[i].reason || check_layer(&check, i, error);
    }
    if (ok) {
        add_facts(&check, not_run);
    }
    free(blank);
    inspection_free(inspection);
    return ok;
}
