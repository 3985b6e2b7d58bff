// TFLite files. They store every tensor's shape, but for the sizes that follow from an open batch.
#ifndef NETWORK_TFLITE_TFLITE_H
#define NETWORK_TFLITE_TFLITE_H

#include "network/network.h"

bool tflite_read(Network *network, const NetworkSizing *sizing, Error *error);

#endif
