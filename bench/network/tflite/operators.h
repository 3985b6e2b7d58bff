// The TFLite operators that hold convolutions or matrix products.
#ifndef NETWORK_TFLITE_OPERATORS_H
#define NETWORK_TFLITE_OPERATORS_H

#include "network/network.h"
#include "network/tflite/flatbuffer.h"

const char *tflite_operator_name(int64_t code); // NULL for one that holds no product

// Adds the layer of the network's last node, if that has one.
bool tflite_add_layer(Network *network, int64_t code, FlatTable options, Error *error);

#endif
