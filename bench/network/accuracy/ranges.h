// What the check of ranges looks at: a node's outputs, and the sums inside it.
#ifndef NETWORK_ACCURACY_RANGES_H
#define NETWORK_ACCURACY_RANGES_H

#include "network/accuracy/rounding.h"

// A value's shadow is what fp16's range, apart from its precision, makes of it. Running a node on
// shadows tells a harmless overflow, such as a mask's before a softmax, from one that does damage.
#define SHADOW 0 // among a tensor's variants

// A tensor has a shadow only with one of these.
enum {
    FLAG_OVERFLOWS = 1 << 0,
    FLAG_UNDERFLOWS = 1 << 1,
    FLAG_GREW = 1 << 2 // with the first: the network computed the large value, so it is no mask
};

typedef struct {
    bool is_harmed; // values that fp16 could hold came out wrong
    bool inherits;  // values that it could not came out wrong, even before their own rounding
    HalfRange range;
} ShadowResult;

// Gives the tensor its shadow and flags. `made` is the node's result on its inputs' shadows, or
// NULL where they have none.
bool shadow_update(TracedTensor *tensor, RuntimeValue *made, ShadowResult *result, Error *error);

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
