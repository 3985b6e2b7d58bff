// A network's layers at another batch than the one that it was read with.
#ifndef NETWORK_BATCH_H
#define NETWORK_BATCH_H

#include "network/network.h"

// How many times larger the activations are at `batch`. A batch of 0 stands for the network's own.
double batch_factor(const Network *network, size_t batch);

// One sample in the middle of three axes is how PyTorch lays out a sequence.
bool batch_may_be_length(const Dims *dims);

// Do the layers grow as a batch would make them, where the guessed batch is doubled?
bool batch_guess_holds(const Network *network, const Network *doubled);

// Tells the user that an open dimension was taken for the batch.
bool batch_remark(Network *network, const char *dimension, size_t size, Error *error);

// Fails where the network has no batch to set.
bool batch_check(const Network *network, size_t batch, Error *error);

// Takes the samples of a batch to be independent of each other. The copy has no tensors.
bool layer_at_batch(const Network *network, const Layer *layer, size_t batch, Layer *scaled,
                    Error *error);

#endif
