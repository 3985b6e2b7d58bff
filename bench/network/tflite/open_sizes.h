// Where the batch is open, the converter stores 1 for every size that follows from it, even for one
// that is a multiple of it, as after a reshape or in a dilated convolution. This finds the true
// ones.
#ifndef NETWORK_TFLITE_OPEN_SIZES_H
#define NETWORK_TFLITE_OPEN_SIZES_H

#include "network/tflite/numbers.h"

// Gives the outputs their sizes at the inputs' sizes, or takes them away; and notes their numbers.
void settle_outputs(const Operation *operation);

#endif
