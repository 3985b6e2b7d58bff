// Runs an ONNX network a node at a time, so that every value can be looked at or rounded on its
// way, and only those that are still needed take memory. The runtime never opens a file.
#ifndef NETWORK_ACCURACY_INTERPRETER_H
#define NETWORK_ACCURACY_INTERPRETER_H

#include "network/runtime/runtime.h"
#include "network/samples/feeds.h"

// The network, and what it is run on.
typedef struct {
    Network *network;
    const Feed *feeds;
    size_t feed_count;
} Inference;

enum {
    MOST_VARIANTS = 2
};

// A tensor while the network runs. Its variants and flags belong to the observer.
typedef struct {
    RuntimeValue *exact;                   // in fp32
    RuntimeValue *variants[MOST_VARIANTS]; // NULL: the same as the exact value
    size_t producer;                       // a node of the network, or NO_INDEX
    bool is_constant;                      // a converter works it out beforehand, in fp32
    unsigned flags;
} TracedTensor;

static inline RuntimeValue *traced_variant(const TracedTensor *tensor, size_t variant) {
    return tensor->variants[variant] ? tensor->variants[variant] : tensor->exact;
}

// A node that has just run on the exact values.
typedef struct {
    size_t index; // in the network; a constant may have NO_INDEX
    const Onnx__NodeProto *node;
    bool is_constant;
    RuntimeSession session; // its names go with the tensors
    TracedTensor **inputs, **outputs;
    RuntimeValue **arguments, **results; // room to run the session again
} NodeRun;

// An exact input, by its name or its position; NULL where the node has none such.
const RuntimeValue *node_run_find(const NodeRun *run, const char *name);
const RuntimeValue *node_run_input(const NodeRun *run, size_t position);

// All but `node` are optional.
typedef struct {
    void *context;
    bool (*node)(void *context, const NodeRun *run, Error *error);
    bool (*source)(TracedTensor *tensor, Error *error); // an input, a weight or a constant
    void (*branch)(void *context, const TracedTensor *condition);
    void (*output)(void *context, size_t position, const TracedTensor *tensor);
} Observer;

// For a worker, after runtime_open. It goes into the branch that an If takes. A loop or a function
// runs as one node.
bool interpret_network(const Inference *inference, const Observer *observer, Error *error);

#endif
