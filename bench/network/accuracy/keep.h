// Which nodes must stay in fp32 for the sake of others.
#ifndef NETWORK_ACCURACY_KEEP_H
#define NETWORK_ACCURACY_KEEP_H

#include "network/accuracy/inspection.h"

// A real tensor that one node makes and another reads.
typedef struct {
    size_t from, to;
    bool is_constant;
    bool overflows;
    bool is_needed; // fp16 would spoil it in a way that matters to its reader
} Edge;

// Start with {0}, and free `edges`. Their readers come in the order in which they ran.
typedef struct {
    Edge *edges;
    size_t count;
} Edges;

bool edges_add(Edges *edges, Edge edge, Error *error);

// Keeps whatever makes a value that a kept node needs, and whatever reads one's overflowing output.
void keep_close(const Edges *edges, NodeReport *nodes);

// Keeps a node and those up to `depth` steps before it. False where all were kept already.
bool keep_with_makers(const Edges *edges, NodeReport *nodes, size_t node, size_t depth);

#endif
