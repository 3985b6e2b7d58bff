// Unpacks an ONNX file, within limits that protobuf-c does not set.
#ifndef NETWORK_ONNX_MESSAGE_H
#define NETWORK_ONNX_MESSAGE_H

#include "network/onnx/onnx.h"

// It has a graph, and lasts as long as the network. NULL on failure.
const Onnx__ModelProto *onnx_unpack(Network *network, Error *error);

// An absent string is an empty one.
static inline const char *or_empty(const char *text) {
    return text ? text : "";
}

#endif
