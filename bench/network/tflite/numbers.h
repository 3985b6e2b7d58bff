// The short lists of whole numbers in which a TFLite graph computes its own sizes.
#ifndef NETWORK_TFLITE_NUMBERS_H
#define NETWORK_TFLITE_NUMBERS_H

#include "network/network.h"
#include "network/tflite/flatbuffer.h"

typedef struct {
    size_t count; // 0 where they are unknown
    double at[MOST_RANK];
} Numbers;

// What is kept of each tensor while the file is read.
typedef struct {
    unsigned open_axes; // a bit for each whose stored size is only a stand-in
    bool is_resizable;  // its signature opens an axis that has a real size
    Numbers numbers;
} TensorNotes;

// A node that is about to be added. The notes go by tensor.
typedef struct {
    Network *network;
    TensorNotes *notes;
    const Node *node;
    int64_t code;
    FlatTable options;
} Operation;

const Dims *operation_dims(const Operation *operation, size_t input); // or NULL
const Numbers *operation_numbers(const Operation *operation, size_t input);

Numbers numbers_stored(const Tensor *tensor, const void *data, size_t bytes);

// Those of its output, which has `count` elements.
Numbers numbers_computed(const Operation *operation, size_t count);

#endif
