// The sums that a node makes on the way to its output, which its output does not show.
#ifndef NETWORK_ACCURACY_HIDDEN_SUMS_H
#define NETWORK_ACCURACY_HIDDEN_SUMS_H

#include "network/accuracy/interpreter.h"

// NaN where the node has no such thing.
typedef struct {
    double largest;       // of any running sum, in magnitude
    double epsilon;       // that a normalisation adds to its variance
    double lost_variance; // plus epsilon, or a squared norm, that halves cannot hold to 1%
    bool is_opaque;       // the node has inner values that we cannot work out
} HiddenSums;

// `opset` is the version of the standard operators.
bool hidden_sums_of(const NodeRun *run, int64_t opset, HiddenSums *sums, Error *error);

#endif
