// The sizes that only running a network can tell, and whether they depend on its inputs' values.
#include "network/accuracy/passes.h"

// What of a tensor follows from the inputs' values.
enum {
    FLAG_VALUES = 1 << 0,
    FLAG_SIZE = 1 << 1
};

typedef struct {
    const Network *network;
    KnownDims *found;
    bool has_branched; // on the inputs' values
} DimsTrace;

static unsigned flags_of(const TracedTensor *tensor) {
    const bool is_input = !tensor->is_constant && tensor->producer == NO_INDEX;
    return is_input ? FLAG_VALUES : tensor->flags;
}

static void on_branch(void *context, const TracedTensor *condition) {
    ((DimsTrace *)context)->has_branched |= flags_of(condition) != 0;
}

static bool values_set_size(const Onnx__NodeProto *node, size_t input) {
    return node_among(node, "NonZero NonMaxSuppression Unique Range ConstantOfShape Loop") ||
           (input > 0 && node_among(node, "Compress Expand Reshape Tile Slice Pad TopK Resize "
                                          "Upsample Split SplitToSequence SequenceAt")) ||
           (input == 1 && node_is(node, "OneHot"));
}

static unsigned flags_after(const NodeRun *run) {
    unsigned flags = 0;
    for (size_t i = 0; i < run->session.input_count; i++) {
        const unsigned own = flags_of(run->inputs[i]);
        if (node_is(run->node, "Shape Size")) {
            flags |= own & FLAG_SIZE ? FLAG_VALUES : 0;
        } else {
            flags |= own | (own && values_set_size(run->node, i) ? FLAG_SIZE : 0);
        }
    }
    return flags;
}

static bool on_node(void *context, const NodeRun *run, Error *error) {
    (void)error;
    const DimsTrace *trace = context;
    const unsigned flags = flags_after(run);
    for (size_t next = 0, i = 0; i < run->node->n_output; i++) {
        TracedTensor *output = run->node->output[i][0] ? run->outputs[next++] : NULL;
        if (output) {
            output->flags = flags;
        }
        if (!output || run->index == NO_INDEX) {
            continue;
        }
        const size_t index = trace->network->nodes[run->index].outputs[i];
        const Tensor *tensor = &trace->network->tensors[index];
        const RuntimeValue *value = output->exact;
        if (!tensor->has_dims && !value->is_sequence && value->type != ELEMENT_UNKNOWN) {
            trace->found[index] = (KnownDims){tensor->name, value->type, value->dims, NULL,
                                              trace->has_branched || flags & FLAG_SIZE};
        }
    }
    return true;
}

bool runtime_dims_trace(const Inference *inference, KnownDims *found, Error *error) {
    DimsTrace trace = {inference->network, found, false};
    return interpret_network(inference, &(Observer){&trace, on_node, .branch = on_branch}, error);
}
