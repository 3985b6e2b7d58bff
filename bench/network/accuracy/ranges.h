// Finds the nodes whose values leave fp16's range, and whether that does harm.
#ifndef NETWORK_ACCURACY_RANGES_H
#define NETWORK_ACCURACY_RANGES_H

#include "network/accuracy/keep.h"

// Fills in the nodes' reports and the captures, and gathers the edges.
bool ranges_survey(const Inference *inference, Inspection *inspection, Edges *edges, Error *error);

#endif
