// The weights that a TFLite file keeps in other files.
#ifndef NETWORK_TFLITE_EXTERNAL_BUFFERS_H
#define NETWORK_TFLITE_EXTERNAL_BUFFERS_H

#include "network/network.h"
#include "network/tflite/flatbuffer.h"

typedef struct ExternalBuffer ExternalBuffer;

typedef struct {
    ExternalBuffer *all; // by ID
    size_t count;
} ExternalBuffers;

// Maps their files. A runtime can also be handed the weights, so a missing file is only remarked
// on.
bool external_buffers_read(Network *network, FlatTable model, ExternalBuffers *buffers,
                           Error *error);

// Sets the tensor's `data`, where the buffer's file is there and holds it unpacked.
bool external_buffers_place(Network *network, const ExternalBuffers *buffers, uint32_t id,
                            Tensor *tensor, Error *error);

#endif
