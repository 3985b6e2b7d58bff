// How much memory a network's weights and activations take.
#ifndef NETWORK_MEMORY_H
#define NETWORK_MEMORY_H

#include "network/network.h"

typedef struct {
    double elements;    // whose size goes with the precision
    double fixed_bytes; // of indices and masks, which stay as they are
} MemoryAmount;

typedef struct {
    MemoryAmount weights;
    double stored_bytes;   // of the weights, in the file's own types
    ElementType stored_as; // the type of most of their elements
    // The most that is live at once, when the nodes run one by one in the file's order and none
    // works in place. A tensor lives from the node that makes it to the last that reads it.
    MemoryAmount peak;
    size_t peak_node; // or NO_INDEX
    size_t unsized;   // activations that are left out, since their sizes are unknown
} NetworkMemory;

bool network_memory(const Network *network, NetworkMemory *memory, Error *error);

#endif
