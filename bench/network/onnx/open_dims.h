// The dimensions that an ONNX file leaves open.
#ifndef NETWORK_ONNX_OPEN_DIMS_H
#define NETWORK_ONNX_OPEN_DIMS_H

#include "network/onnx/message.h"

enum {
    MOST_OPEN_DIMS = 500
};

typedef struct {
    const char *name; // the file's own, or else "input:axis"
    size_t value;
    const char *set_by; // NULL while it is unset
    bool is_unnamed;
    bool is_from_option; // set by --dim, and by no sample
    bool comes_first;    // in an input of several dimensions
    bool first_of_three; // where frameworks put either the batch or a sequence's length
    bool may_be_length;  // see batch_may_be_length
    bool is_batch;
    bool is_assumed; // to be the batch, or to have the batch's size
} OpenDim;

typedef struct {
    OpenDim all[MOST_OPEN_DIMS];
    size_t count;
    BatchGuess guess;
} OpenDims;

OpenDim *open_dims_find(OpenDims *open, const char *name); // or NULL

// Refuses a second value that differs.
bool open_dim_set(OpenDim *dim, size_t value, const char *set_by, Error *error);

// Sets the batch where nothing else has, and then sums such as "past + 1". Names what is left.
bool open_dims_complete(OpenDims *open, const NetworkSizing *sizing, Error *error);

// A shape that the file declares. False unless every size is a number or an open dimension.
bool open_dims_resolve(OpenDims *open, const Onnx__TensorShapeProto *shape, Dims *dims);

#endif
