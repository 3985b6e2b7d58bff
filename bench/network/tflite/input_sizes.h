// Gives the open axes of a TFLite network's inputs their sizes.
#ifndef NETWORK_TFLITE_INPUT_SIZES_H
#define NETWORK_TFLITE_INPUT_SIZES_H

#include "network/tflite/numbers.h"

// `inputs` lists tensors, and may hold NO_INDEX. Also sets the network's batch and `sizes`.
bool tflite_size_inputs(Network *network, const TensorNotes *notes, const size_t *inputs,
                        size_t count, const NetworkSizing *sizing, Error *error);

#endif
