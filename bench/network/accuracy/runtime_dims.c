// The sizes that only running a network can tell, and whether they depend on its inputs' values.
#include "network/accuracy/inspection.h"
#include "network/accuracy/study.h"
#include "process/child.h"

#include <stdlib.h>
#include <sys/mman.h>

// What of a tensor follows from the inputs' values.
enum {
    FLAG_VALUES = 1 << 0,
    FLAG_SIZE = 1 << 1,
    FLAG_IS_SEEN = 1 << 2 // so it is no input
};

typedef struct {
    const Network *network;
    const Node **nodes; // the network's, for each of the flat model's
    KnownDims *found;
    bool has_branched; // on the inputs' values
} DimsTrace;

static unsigned flags_of(const TracedTensor *tensor) {
    const bool is_input = tensor->own.value && !tensor->flags;
    return is_input ? FLAG_VALUES : tensor->flags & ~(unsigned)FLAG_IS_SEEN;
}

static bool values_set_size(const Onnx__NodeProto *node, size_t input) {
    return node_among(node, "NonZero NonMaxSuppression Unique Range ConstantOfShape") ||
           (input > 0 && node_among(node, "Compress Expand Reshape Tile Slice Pad TopK Resize "
                                          "Upsample Split SplitToSequence SequenceAt")) ||
           (input == 1 && node_is(node, "OneHot"));
}

static unsigned flags_after(const StepRun *run) {
    unsigned flags = FLAG_IS_SEEN;
    for (size_t i = 0; i < run->step->input_count; i++) {
        const unsigned own = flags_of(step_input(run, i));
        if (node_is(run->step->node, "Shape Size")) {
            flags |= own & FLAG_SIZE ? FLAG_VALUES : 0;
        } else {
            flags |= own | (own && values_set_size(run->step->node, i) ? FLAG_SIZE : 0);
        }
    }
    return flags;
}

// A tensor inside a loop may have other sizes in each turn.
static bool on_step(void *context, StepRun *run, Error *error) {
    (void)error;
    DimsTrace *trace = context;
    const Step *step = run->step;
    const Node *node =
        step->index == NO_INDEX || step->is_in_loop ? NULL : trace->nodes[step->index];
    trace->has_branched |= step->kind == STEP_JUMP && flags_of(step_input(run, 0));
    for (size_t i = 0; i < step->output_count; i++) {
        TracedTensor *output = step_output(run, i);
        const RuntimeValue *value = output->own.value;
        if (value && step->kind != STEP_COPY) {
            output->flags = flags_after(run);
        }
        if (!value || !node || value->is_sequence || value->type == ELEMENT_UNKNOWN) {
            continue;
        }
        const Tensor *tensor = &trace->network->tensors[node->outputs[i]];
        if (!tensor->has_dims) {
            trace->found[node->outputs[i]] =
                (KnownDims){tensor->name, value->type, value->dims, NULL,
                            trace->has_branched || output->flags & FLAG_SIZE};
        }
    }
    return true;
}

// Sets an entry of `found` for each tensor whose sizes the reader could not work out.
static bool runtime_dims_trace(const FlatModel *flat, const Feeds *feeds, KnownDims *found,
                               Error *error) {
    const Network *network = flat->network;
    DimsTrace trace = {network, allocate(flat->node_count, sizeof(Node *), error), found, false};
    for (const Node *node = network->nodes;
         trace.nodes && node < network->nodes + network->node_count; node++) {
        const size_t index = flat_node_of(flat, node);
        if (index != NO_INDEX) {
            trace.nodes[index] = node;
        }
    }
    Program program = {.flat = NULL};
    Inference inference = {.emulation = {ROUND_NOTHING, ACCUMULATE_FP32, 1}};
    const bool ok = trace.nodes && program_build(&program, flat, flat->model, error) &&
                    interpret(&program, network, feeds, &(Observer){&trace, .step = on_step},
                              &inference, error);
    program_free(&program);
    free((void *)trace.nodes);
    return ok;
}

typedef struct {
    const FlatModel *flat;
    const Feeds *feeds;
    KnownDims *found; // in shared memory
} DimsJob;

static bool trace_dims(void *context, Error *error) {
    const DimsJob *job = context;
    return runtime_open(error) && runtime_dims_trace(job->flat, job->feeds, job->found, error);
}

bool runtime_dims_find(Network *network, const Feeds *feeds, bool is_made_up, double timeout_s,
                       KnownDims *known, size_t *count, Error *error) {
    FlatModel flat;
    const size_t tensors = max_size(network->tensor_count, 1);
    KnownDims *found =
        onnx_flatten(network, &flat, error) ? child_share(tensors * sizeof *found, error) : NULL;
    if (!found) {
        return false;
    }
    const bool ok = child_call(trace_dims, &(DimsJob){&flat, feeds, found}, timeout_s, error);
    for (size_t i = 0; i < tensors; i++) {
        if (found[i].name && !(is_made_up && found[i].follows_values)) {
            known[(*count)++] = found[i];
        }
    }
    (void)munmap(found, tensors * sizeof *found);
    return ok;
}
