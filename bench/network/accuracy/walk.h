// Runs an ONNX network a node at a time, so that every value can be looked at or rounded on its
// way, and only those that are still needed take memory. The runtime never opens a file.
#ifndef NETWORK_ACCURACY_WALK_H
#define NETWORK_ACCURACY_WALK_H

#include "network/accuracy/frame.h"
#include "network/network.h"

// The values of one of the network's inputs, in its type; halves are given as fp32.
typedef struct {
    size_t tensor;
    ElementType type;
    void *data;
} Feed;

// The network, and what it is run on.
typedef struct {
    Network *network;
    const Feed *feeds;
    size_t feed_count;
    void (*pulse)(void); // called before each node, to show that the work goes on
} Inference;

// A node that has just run in the exact lane.
typedef struct {
    size_t index; // in the network; a constant may have NO_INDEX
    const Onnx__NodeProto *node;
    bool is_constant;
    RuntimeSession session; // its names go with the wires
    Wire **inputs, **outputs;
} Visit;

// The node's input by its position, in the exact lane; NULL where it is left out.
const Value *visit_input(const Visit *visit, size_t position);

// Each function is optional.
typedef struct {
    void *context;
    bool (*source)(void *context, Wire *wire, Error *error); // an input, a weight or a constant
    bool (*node)(void *context, const Visit *visit, Error *error);
    void (*branch)(void *context, size_t node, const Wire *condition);
    bool (*output)(void *context, size_t position, const Wire *wire, Error *error);
} Watcher;

// Goes into the branch that an If takes. A loop or a function runs as one node.
bool walk_network(const Inference *inference, const Watcher *watcher, Error *error);

#endif
