// Walks a graph or a function, and adds its tensors, nodes and layers to the network.
#ifndef NETWORK_ONNX_GRAPH_H
#define NETWORK_ONNX_GRAPH_H

#include "network/onnx/step.h"

enum {
    MOST_DEPTH = 32 // of subgraphs and functions inside each other
};

// Opens the scope, and adds its weights.
bool graph_open(Reader *reader, Scope *scope);

// Gives a name of the scope its tensor, which may be NO_INDEX for an input that is left out.
void graph_define(const Scope *scope, const char *name, size_t tensor);

bool graph_walk(Reader *reader, const Scope *scope);

// The tensor behind one of the scope's outputs, after the walk.
bool graph_result(const Reader *reader, const Scope *scope, const char *name, size_t *tensor);

// For nodes that have no entry among the rules.
const Onnx__FunctionProto *find_function(const OnnxStep *step);
bool call_function(OnnxStep *step, const Onnx__FunctionProto *function);
bool list_subgraphs(OnnxStep *step);

int64_t standard_opset(Onnx__OperatorSetIdProto *const *imports, size_t count, int64_t otherwise);

#endif
