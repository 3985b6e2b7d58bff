// The files beside a network that hold its weights.
#ifndef NETWORK_EXTERNAL_H
#define NETWORK_EXTERNAL_H

#include "network/network.h"

// Maps the file, which must lie in or under the model's folder. It then counts in network_name.
bool external_map(Network *network, const char *location, MappedFile *file, Error *error);

// Points the tensor's `data` at its bytes, for which the model has set aside `length`.
bool external_place(Tensor *tensor, const char *location, MappedFile file, uint64_t offset,
                    uint64_t length, Error *error);

#endif
