// TFLite files. They store every tensor's shape, but for the sizes that follow from an open batch.
#ifndef INPUT_NETWORK_TFLITE_TFLITE_H
#define INPUT_NETWORK_TFLITE_TFLITE_H

#include "input/network/network.h"

bool tflite_read(Network *network, const Sizing *sizing, Error *error);

#endif
