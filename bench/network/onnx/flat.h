// An ONNX model in the form that is easiest to run and to change. It computes what the file does.
//
// - Calls of the file's functions are replaced by their nodes, which are named "call/node".
// - Every graph's nodes are in an order in which they can run.
// - Every node has a name of its own. A nameless one takes its first output's, and a repeated name
//   gets a number: "conv_2".
// - No two tensors share a name, even in different subgraphs. The main graph's keep theirs.
// - No constant is sparse: neither ONNX's checker nor TensorRT takes one where a tensor is read.
#ifndef NETWORK_ONNX_FLAT_H
#define NETWORK_ONNX_FLAT_H

#include "network/onnx/message.h"
#include "network/onnx/names.h"

typedef struct {
    const Onnx__NodeProto *message; // in the flat model
    const Onnx__NodeProto
        *original; // in the file, as Node.message; the calls of a function share it
    size_t holder; // the node in whose subgraph it is, or NO_INDEX
} FlatNode;

// It shares the network's weights, and lasts until network_free.
typedef struct {
    Network *network;
    const Onnx__ModelProto *model;
    FlatNode *nodes; // of all graphs; a node comes before those of its subgraphs
    size_t node_count;
    NameTable node_names, tensor_names;
} FlatModel;

bool onnx_flatten(Network *network, FlatModel *flat, Error *error);

size_t flat_find_node(const FlatModel *flat, const char *name); // or NO_INDEX

#endif
