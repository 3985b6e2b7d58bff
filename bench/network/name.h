// The name that rows know a network by.
#ifndef NETWORK_NAME_H
#define NETWORK_NAME_H

#include "network/network.h"

// Its path, and a hash of its file and of every file of its external data.
HashedName network_name(const Network *network);

#endif
