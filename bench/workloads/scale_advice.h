// Whether a case's values fit fp16's range, and the powers of two that would make them.
#ifndef WORKLOADS_SCALE_ADVICE_H
#define WORKLOADS_SCALE_ADVICE_H

#include "core/case.h"

typedef enum {
    TROUBLE_NONE,
    TROUBLE_INPUTS_OVERFLOW,
    TROUBLE_RESULT_OVERFLOWS,
    TROUBLE_UNDERFLOW,   // of inputs or outputs: it costs the result more than rounding does
    TROUBLE_NO_HEADROOM, // nothing is seen to overflow, but a sum on the way might
    TROUBLE_COUNT
} Trouble;

typedef struct {
    Trouble trouble;
    bool found;                   // there is trouble, and these scales end it
    int exponents[MOST_OPERANDS]; // one for all operands, where that is enough
} ScaleAdvice;

// With the scales nothing can overflow in a direct method, and underflow costs a sample of the
// result no more than rounding does.
bool scale_advice_find(const Problem *problem, ScaleAdvice *scale_advice, Error *error);

#endif
