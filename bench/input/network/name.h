// The name that rows know a network by.
#ifndef INPUT_NETWORK_NAME_H
#define INPUT_NETWORK_NAME_H

#include "input/network/network.h"

// Its path and its file's hash. External data, which may be vast, counts with both ends of each
// tensor: that tells two trainings of one graph apart.
HashedName network_name(const Network *network);

#endif
