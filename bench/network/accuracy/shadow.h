// A value's shadow is what fp16's range, apart from its precision, makes of it. Running a node on
// shadows tells a harmless overflow, such as a mask's before a softmax, from one that does damage.
#ifndef NETWORK_ACCURACY_SHADOW_H
#define NETWORK_ACCURACY_SHADOW_H

#include "network/accuracy/rounding.h"

enum {
    SHADOW = 0, // among a tensor's variants. It has one only with one of these flags:
    FLAG_OVERFLOWS = 1 << 0,
    FLAG_UNDERFLOWS = 1 << 1,
    FLAG_GREW = 1 << 2 // beside the first: the network computed its way there, so it is no mask
};

typedef struct {
    bool is_harmed; // values that fp16 could hold came out wrong
    bool inherits;  // values that it could not came out wrong, even before their own rounding
    HalfRange range;
} ShadowResult;

// Gives the tensor its shadow and flags. `made` is the node's result on its inputs' shadows, or
// NULL where they have none.
bool shadow_update(TracedTensor *tensor, RuntimeValue *made, ShadowResult *result, Error *error);

#endif
