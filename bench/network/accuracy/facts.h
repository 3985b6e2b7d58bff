// What an inspection found, as facts for analysis.csv.
#ifndef NETWORK_ACCURACY_FACTS_H
#define NETWORK_ACCURACY_FACTS_H

#include "network/accuracy/inspection.h"

// Adds to the accuracy record, which was begun last, and goes on with the outputs.
void inspection_add_facts(FactList *facts, const char *subject, const Network *network,
                          const Inspection *inspection);

// The record of a node that has real values or is kept.
void node_report_add_facts(FactList *facts, const char *subject, const Network *network,
                           size_t node, const NodeReport *report);

#endif
