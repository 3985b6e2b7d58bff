// The names of one graph or function, and an order in which its nodes can run.
#ifndef NETWORK_ONNX_SCOPE_H
#define NETWORK_ONNX_SCOPE_H

#include "network/onnx/message.h"

typedef struct {
    const char *name;
    size_t producer; // among the scope's own nodes, or NO_INDEX
    size_t tensor;   // NO_INDEX until it is made
    const Onnx__ValueInfoProto *declared;
    bool is_defined; // as opposed to left out by a function's caller
} Binding;

typedef struct OnnxStep OnnxStep;
typedef struct Scope Scope;

struct Scope {
    const Scope *outer; // whose names a subgraph sees; a function sees none
    const Onnx__GraphProto *graph;
    const Onnx__FunctionProto *function; // that this is, or is inside
    const OnnxStep *call;                // of that function
    unsigned depth;
    int64_t opset;
    Binding *bindings; // by name
    size_t binding_count;
    const Onnx__NodeProto **nodes; // in running order
    size_t node_count;
};

// Fills in the bindings and nodes from `graph`, or else from `function`.
bool scope_open(Scope *scope, Network *network, Error *error);

// Looks outwards too. NULL where nothing has that name.
Binding *scope_find(const Scope *scope, const char *name);

const char *onnx_node_name(const Onnx__NodeProto *node); // for messages

#endif
