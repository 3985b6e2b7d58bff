// A network's layers at another batch than the one that it was read with.
#ifndef INPUT_NETWORK_BATCH_H
#define INPUT_NETWORK_BATCH_H

#include "input/network/network.h"

// How many times larger the activations are at `batch`. A batch of 0 stands for the network's own.
double batch_factor(const Network *network, size_t batch);

// Takes the samples of a batch to be independent of each other. The copy has no tensors.
bool layer_at_batch(const Network *network, const Layer *layer, size_t batch, Layer *scaled,
                    Error *error);

#endif
