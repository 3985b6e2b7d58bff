// The sizes that only running a network can tell.
#ifndef NETWORK_ACCURACY_RUNTIME_DIMS_H
#define NETWORK_ACCURACY_RUNTIME_DIMS_H

#include "network/accuracy/walk.h"

// Appends those that the reader could not work out, as far as the network runs. On made-up feeds it
// leaves out any that depend on their values. `known` has room for one of each tensor.
// It fails where the runtime does, and may still have found some.
bool runtime_dims_find(Inference inference, bool is_made_up, double timeout_s, KnownDims *known,
                       size_t *count, Error *error);

#endif
