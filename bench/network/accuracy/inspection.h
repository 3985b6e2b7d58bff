// Runs a network in a worker, so that a crash or a hang of ONNX Runtime is only a reason, and
// brings back what it found. `timeout_s` is for each node; 0 gives the default.
#ifndef NETWORK_ACCURACY_INSPECTION_H
#define NETWORK_ACCURACY_INSPECTION_H

#include "network/accuracy/passes.h"

// What fp16 would do to it. NULL only for lack of memory: a missing runtime, a crash or a hang is
// its `failure`.
Inspection *inspect_network(Inference inference, double timeout_s, Error *error);
void inspection_free(Inspection *inspection);

// Adds to the accuracy record, which was begun last, and goes on with the outputs.
void inspection_add_facts(FactList *facts, const char *subject, const Network *network,
                          const Inspection *inspection);

// The record of a node that has real values or is kept.
void node_report_add_facts(FactList *facts, const char *subject, const Network *network,
                           size_t node, const NodeReport *report);

// Appends the sizes that only a run can tell, as far as the network runs. On made-up feeds it
// leaves out any that depend on their values. `known` has room for one of each tensor. It may have
// found some even where it fails, which it does with STATUS_UNSUPPORTED where there is no runtime.
bool runtime_dims_find(Inference inference, bool is_made_up, double timeout_s, KnownDims *known,
                       size_t *count, Error *error);

#endif
