// Reads a network, and holds it to all that is done with it afterwards.
#ifndef TESTS_FUZZ_SUPPORT_NETWORK_H
#define TESTS_FUZZ_SUPPORT_NETWORK_H

#include "network/network.h"
#include "tests/fuzz/support/fuzz.h"

typedef bool NetworkReader(Network *network, const NetworkSizing *sizing, Error *error);

void fuzz_network(NetworkReader *read, const uint8_t *data, size_t size);

#endif
