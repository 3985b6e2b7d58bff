// Gives an ONNX network's inputs their sizes, from the file, the samples and the options.
#ifndef NETWORK_ONNX_INPUTS_H
#define NETWORK_ONNX_INPUTS_H

#include "network/onnx/symbols.h"

enum {
    MOST_INPUTS = 2000
};

// Adds a tensor for each input, in order, and sets the network's batch and `sizes`.
bool onnx_add_inputs(Network *network, const Onnx__ValueInfoProto *const *declared, size_t count,
                     const NetworkSizing *sizing, Symbols *symbols, Error *error);

#endif
