// What an inspection found, as facts for analysis.csv.
#ifndef NETWORK_ACCURACY_STATEMENT_H
#define NETWORK_ACCURACY_STATEMENT_H

#include "network/accuracy/inspection.h"

// Adds to the accuracy record, which was begun last, and goes on with the outputs.
void state_inspection(FactList *facts, const char *subject, const Network *network,
                      const Inspection *inspection);

// The record of a node that has real values or is kept.
void state_node(FactList *facts, const char *subject, const Network *network, size_t node,
                const NodeReport *report);

#endif
