// The names of one graph or function, and an order in which its nodes can run.
#ifndef NETWORK_ONNX_SCOPE_H
#define NETWORK_ONNX_SCOPE_H

#include "network/onnx/message.h"

typedef struct {
    const char *name;                // comes first, for order_strings
    size_t producer;                 // among the scope's own nodes, or NO_INDEX
    const Onnx__TensorProto *stored; // of a dense initialiser
    const Onnx__ValueInfoProto *declared;
    bool is_defined;
    size_t tensor; // once it is; NO_INDEX where a function's caller leaves it out
} OnnxBinding;

// A node reads its inputs, and then whatever its subgraphs take from around it. A name may repeat.
typedef struct OnnxRead {
    struct OnnxRead *next;
    const char *name;
    bool is_input;
} OnnxRead;

typedef struct OnnxScope {
    const struct OnnxScope *outer; // whose names a subgraph sees; a function sees none
    const Onnx__GraphProto *graph;
    const Onnx__FunctionProto *function; // that this is, or is inside
    const Onnx__NodeProto *call;         // of that function, with its scope and its label
    const struct OnnxScope *caller;
    const char *call_label;
    unsigned depth;
    int64_t opset;
    OnnxBinding *bindings; // by name
    size_t binding_count, node_count;
    Onnx__NodeProto *const *nodes;
    OnnxRead **reads; // of each node
    size_t *order;    // in which the nodes can run
} OnnxScope;

// Fills in the bindings and all after them, from `graph` or else from `function`.
bool scope_open(OnnxScope *scope, Network *network, Error *error);

OnnxBinding *scope_find(const OnnxScope *scope, const char *name); // among its own; or NULL
const OnnxBinding *scope_find_defined(const OnnxScope *scope, const char *name); // or outside

#endif
