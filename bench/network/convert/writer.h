// Writes a model to its file a piece at a time, so that no second copy of the weights is ever held.
#ifndef NETWORK_CONVERT_WRITER_H
#define NETWORK_CONVERT_WRITER_H

#include "network/onnx/message.h"

#include <stdio.h>

#define MOST_ONNX_BYTES ((uint64_t)INT32_MAX) // protobuf's limit for one file

typedef struct {
    FILE *file;
    FILE *data;            // for the larger tensors; NULL where the file holds them itself
    const char *data_name; // as the file names that, relative to its folder
} ModelFiles;

// In both, `network` is where the model's tensors come from. The first is of a single file.
bool model_measure(Network *network, const Onnx__ModelProto *model, uint64_t *bytes, Error *error);
bool model_write(Network *network, const Onnx__ModelProto *model, const ModelFiles *files,
                 Error *error);

#endif
