// Walks a graph or a function, and adds its tensors, nodes and layers to the network.
#ifndef NETWORK_ONNX_GRAPH_H
#define NETWORK_ONNX_GRAPH_H

#include "network/onnx/op.h"

// Opens the scope, and adds its weights.
bool graph_open(OnnxReader *reader, OnnxScope *scope);

// Gives a name of the scope its tensor, which may be NO_INDEX for an input that is left out.
void graph_define(const OnnxScope *scope, const char *name, size_t tensor);
bool graph_add_tensor(OnnxReader *reader, const OnnxScope *scope, const Tensor *tensor);

// Adds the network's inputs, and sets its batch and `sizes`.
bool graph_add_inputs(OnnxReader *reader, const OnnxScope *scope, const NetworkSizing *sizing);

bool graph_walk(OnnxReader *reader, const OnnxScope *scope);

// The tensor behind one of the scope's outputs, after the walk. NO_INDEX is a failure.
size_t graph_result(const OnnxReader *reader, const OnnxScope *scope, const char *name);

// For a node that calls one of the file's functions; false for any other.
bool graph_call_function(OnnxOp *op);

// Lists the layers in the subgraphs of a node that has given up.
bool graph_list_subgraphs(OnnxOp *op);

#endif
