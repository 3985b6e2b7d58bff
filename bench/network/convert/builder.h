// What the walk that builds a value graph shares with the rules for each kind of node.
#ifndef NETWORK_CONVERT_BUILDER_H
#define NETWORK_CONVERT_BUILDER_H

#include "network/convert/value_graph.h"

#define ELEMENT_NOT_REAL ELEMENT_INT64

// The graph's arrays have room for the whole model.
typedef struct {
    Converter *converter;
    ValueGraph *graph;
    NodeTraits *traits;
    Error *error;
} GraphBuilder;

// Sets the node's reads, its outputs' types and groups, and its role. Until then its inputs are
// read in fp32, and its outputs are made in fp32 and have the types that the file declares.
bool node_assign_types(GraphBuilder *builder, const Onnx__NodeProto *message, GraphNode *node,
                       NodeRole *role);

// For those rules. A subgraph's outputs are read in fp32, from `first_read` on.
bool builder_add_graph(GraphBuilder *builder, const Onnx__GraphProto *graph, size_t first_read);
bool builder_make_constant(GraphBuilder *builder, Value *value, const Onnx__TensorProto *stored);
bool builder_holds_exactly(GraphBuilder *builder, const Onnx__TensorProto *stored, bool *is_exact);
size_t builder_add_group(GraphBuilder *builder, TypeGroup group);

#endif
