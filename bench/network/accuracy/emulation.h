// The whole network with every node's output rounded to fp16, with and without the keep list.
// Inside a node the arithmetic stays in fp32.
#ifndef NETWORK_ACCURACY_EMULATION_H
#define NETWORK_ACCURACY_EMULATION_H

#include "network/accuracy/keep.h"

// Fills in the outputs and the ways. Where the keep list does not restore the outputs, it tries
// the nodes that magnify rounding too, and adds them if that does, or mends most.
bool emulation_run(const Inference *inference, const Edges *edges, Inspection *inspection,
                   Error *error);

#endif
