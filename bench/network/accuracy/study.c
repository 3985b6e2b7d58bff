// Runs the samples in fp32, and keeps what later passes compare with.
#include "network/accuracy/study.h"

#include <math.h>
#include <stdlib.h>

// For the estimate of a trial's time: a FLOP, a value that is made, and a step.
#define FLOP_S 2.5e-11
#define VALUE_S 3e-9
#define STEP_S 1e-5

#define FEW_WEIGHTS 1e5 // in a smaller network, no node has a large share of them

#define PROBED_OPERATORS "ArgMax ArgMin Exp Hardmax LogSoftmax Sigmoid Softmax TopK"
#define IDLE_OPERATORS                                                                             \
    "Cast Concat Constant ConstantOfShape Equal Gather Identity If Loop Not Reshape Scan Shape "   \
    "Size Slice Squeeze Transpose Unsqueeze"

// The calls of a function share its nodes, and only their labels tell them apart.
size_t flat_node_of(const FlatModel *flat, const Node *node) {
    const size_t named = flat_find_node(flat, node->label);
    if (named != NO_INDEX && flat->nodes[named].original == node->message) {
        return named;
    }
    for (size_t i = 0; i < flat->node_count; i++) {
        if (flat->nodes[i].original == node->message) {
            return i;
        }
    }
    return NO_INDEX;
}

bool study_interpret(const Study *study, const Program *program, size_t sample,
                     const Observer *observer, Inference *inference, Error *error) {
    Feeds feeds;
    const bool ok =
        feeds_make(study->flat->network, &study->request->samples->all[sample], &feeds, error) &&
        interpret(program, study->flat->network, &feeds, observer, inference, error);
    feeds_free(&feeds);
    return ok;
}

bool study_compare(const Study *study, size_t sample, size_t output, const RuntimeValue *other,
                   OutputChange *change, Error *error) {
    const Reference *reference = &study->references[sample];
    const bool ok = output_change(reference->values[output], reference->parts[output], other,
                                  study->inspection->tolerance, change, error);
    if (study->breaks_ties[output]) {
        count_ties_as_changes(change);
    }
    return ok;
}

// Returns the FLOPs of them all.
static double profile_layers(const Study *study, size_t *nodes) {
    const Network *network = study->flat->network;
    double total = 0;
    for (size_t i = 0; i < network->layer_count; i++) {
        total += network->layers[i].flops * (double)network->layers[i].count;
    }
    for (size_t i = 0; i < network->layer_count; i++) {
        const Layer *layer = &network->layers[i];
        nodes[i] = flat_node_of(study->flat, &network->nodes[layer->node]);
        if (nodes[i] != NO_INDEX) {
            study->profiles[nodes[i]].is_layer = true;
            study->profiles[nodes[i]].flops += layer->flops * (double)layer->count / fmax(total, 1);
        }
    }
    return total;
}

static bool find_head(Study *study, const Program *program, Error *error) {
    bool *feeds_layer = allocate(program->slot_count, sizeof *feeds_layer, error);
    for (size_t at = program->step_count; feeds_layer && at-- > 0;) {
        const Step *step = &program->steps[at];
        NodeProfile *profile = step->index == NO_INDEX ? NULL : &study->profiles[step->index];
        bool feeds = profile && profile->is_layer;
        for (size_t i = 0; i < step->output_count; i++) {
            feeds |= step->outputs[i] != NO_SLOT && feeds_layer[step->outputs[i]];
        }
        for (size_t i = 0; i < step->input_count; i++) {
            feeds_layer[step->inputs[i]] |= feeds;
        }
        if (profile && step->node && !feeds && !step->is_in_loop) {
            profile->is_in_head = true;
            profile->probe = node_is(step->node, PROBED_OPERATORS) ? study->value_count++ : 0;
        }
    }
    free(feeds_layer);
    return feeds_layer != NULL;
}

typedef struct {
    Study *study;
    const size_t *layer_nodes;
    size_t sample;
    double weights;
    size_t part_count;
} ReferenceRun;

static void capture_operand(const StepRun *run, const Layer *layer, size_t operand,
                            CapturedOperand *capture) {
    const Network *network = run->program->flat->network;
    const Node *node = &network->nodes[layer->node];
    const TensorView *view = &layer->operands[operand];
    for (size_t i = 0; capture->values && !capture->is_there && i < node->input_count; i++) {
        const RuntimeValue *value = step_input(run, i)->own.value;
        if (node->inputs[i] == view->tensor && value_floats(value) &&
            dims_equal(&value->dims, &network->tensors[view->tensor].dims)) {
            view_gather(view, value_floats(value), capture->values);
            capture->is_there = true;
        }
    }
}

static void profile_step(ReferenceRun *reference, const StepRun *run) {
    Study *study = reference->study;
    const Network *network = study->flat->network;
    const size_t index = run->step->index;
    for (size_t i = 0; run->step->kind != STEP_COPY && i < run->step->output_count; i++) {
        const RuntimeValue *value = step_output(run, i)->own.value;
        study->trial_s += STEP_S + (value ? VALUE_S * (double)value->count : 0);
    }
    for (size_t i = 0; index != NO_INDEX && i < run->step->input_count; i++) {
        const TracedTensor *input = step_input(run, i);
        if (input->is_constant && value_floats(input->own.value)) {
            study->profiles[index].weights += (double)input->own.value->count;
            reference->weights += (double)input->own.value->count;
        }
    }
    for (size_t i = 0;
         index != NO_INDEX && study->profiles[index].is_layer && i < network->layer_count; i++) {
        for (size_t j = 0; reference->layer_nodes[i] == index && j < MOST_OPERANDS; j++) {
            capture_operand(run, &network->layers[i], j, &study->inspection->captures[i][j]);
        }
    }
}

static bool on_step(void *context, StepRun *run, Error *error) {
    ReferenceRun *reference = context;
    const Study *study = reference->study;
    const size_t index = run->step->index;
    if (reference->sample == 0) {
        profile_step(reference, run);
    }
    if (index == NO_INDEX) {
        return true;
    }
    study->inspection->nodes[index].is_unreached = false;
    RuntimeValue **probe =
        &study->references[reference->sample].values[study->profiles[index].probe];
    if (study->profiles[index].probe && !*probe) {
        *probe = value_share(step_input(run, 0)->own.value);
    }
    return !study->profiles[index].is_in_head || joins_follow(run, &reference->part_count, error);
}

// A value may lie in a feed, which does not last.
static bool own_values(const Study *study, Reference *reference, Error *error) {
    for (size_t i = 0; i < study->value_count; i++) {
        RuntimeValue *value = reference->values[i];
        if (value && value->data) {
            reference->values[i] = value_copy(value->type, &value->dims, value->data, error);
            value_release(value);
            if (!reference->values[i]) {
                return false;
            }
        }
    }
    return true;
}

static bool on_output(void *context, size_t position, const TracedTensor *tensor, Error *error) {
    const ReferenceRun *run = context;
    Reference *reference = &run->study->references[run->sample];
    reference->values[position] = value_share(tensor->own.value);
    reference->parts[position] = value_share(tensor->shadow);
    return position + 1 < run->study->output_count || own_values(run->study, reference, error);
}

static bool run_references(Study *study, const Program *program, Error *error) {
    size_t *layer_nodes = allocate(study->flat->network->layer_count, sizeof *layer_nodes, error);
    ReferenceRun run = {study, layer_nodes, .sample = 0};
    study->trial_s = layer_nodes ? FLOP_S * profile_layers(study, layer_nodes) : 0;
    bool ok = layer_nodes && find_head(study, program, error);
    for (; ok && run.sample < study->request->samples->count; run.sample++) {
        Reference *reference = &study->references[run.sample];
        Inference inference = {.emulation = {ROUND_NOTHING, ACCUMULATE_FP32, 1}};
        run.part_count = 0;
        ok = (reference->values = allocate(study->value_count, sizeof(RuntimeValue *), error)) &&
             (reference->parts = allocate(study->output_count, sizeof(RuntimeValue *), error)) &&
             study_interpret(study, program, run.sample, &(Observer){&run, on_step, on_output},
                             &inference, error);
        reference->turns = inference.turns;
    }
    for (size_t i = 0; i < study->flat->node_count; i++) {
        study->profiles[i].weights /= fmax(run.weights, FEW_WEIGHTS);
    }
    free(layer_nodes);
    return ok;
}

bool study_open(Study *study, const AccuracyRequest *request, Inspection *inspection,
                Error *error) {
    const FlatModel *flat = request->flat;
    const size_t outputs = flat->model->graph->n_output;
    const size_t trials = request->samples->count * ACCUMULATION_COUNT;
    *study = (Study){request,
                     inspection,
                     flat,
                     outputs,
                     outputs,
                     .trial_count = trials,
                     .is_as_it_stands = true};
    bool ok = (outputs > 0 || fail(error, "the network has no output")) &&
              (study->profiles = allocate(flat->node_count, sizeof(NodeProfile), error)) &&
              (study->references = allocate(request->samples->count, sizeof(Reference), error)) &&
              (study->breaks_ties = allocate(outputs, sizeof(bool), error)) &&
              (study->trials = allocate(trials, sizeof(Trial), error));
    for (size_t i = 0; ok && i < trials; i++) {
        ok = (study->trials[i].outputs = allocate(outputs, sizeof(OutputChange), error)) != NULL;
    }
    for (size_t i = 0; i < flat->node_count; i++) {
        inspection->nodes[i].is_unreached =
            flat->nodes[i].holder != NO_INDEX && !node_is(flat->nodes[i].message, IDLE_OPERATORS);
    }
    Program program = {.flat = NULL};
    ok = ok && program_build(&program, flat, flat->model, error) &&
         run_references(study, &program, error);
    program_free(&program);
    return ok;
}

static void release_all(RuntimeValue **values, size_t count) {
    for (size_t i = 0; values && i < count; i++) {
        value_release(values[i]);
    }
    free((void *)values);
}

void study_close(Study *study) {
    for (size_t i = 0; study->trials && i < study->trial_count; i++) {
        free(study->trials[i].outputs);
    }
    for (size_t i = 0; study->references && i < study->request->samples->count; i++) {
        release_all(study->references[i].values, study->value_count);
        release_all(study->references[i].parts, study->output_count);
    }
    free(study->breaks_ties);
    free(study->trials);
    free(study->references);
    free(study->profiles);
    converter_close(&study->converter);
}
