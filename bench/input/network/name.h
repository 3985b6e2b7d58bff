// The name that rows know a network by.
#ifndef INPUT_NETWORK_NAME_H
#define INPUT_NETWORK_NAME_H

#include "input/network/network.h"

// Its path, and a hash of its file and of every file of its external data.
HashedName network_name(const Network *network);

#endif
