// Checks a network's accuracy: facts about its nodes and outputs, and untimed cases for its layers.
#ifndef CASES_MODEL_ACCURACY_H
#define CASES_MODEL_ACCURACY_H

#include "cases/cases.h"
#include "network/samples/feeds.h"

// `subject` is the `network` of its cases. What cannot be checked is a fact, not a failure.
bool model_check_accuracy(Cases *cases, Network *network, const Samples *samples,
                          const char *subject, Error *error);

#endif
