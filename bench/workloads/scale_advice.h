// Whether a case's values fit fp16's range, and the powers of two that would make them.
#ifndef WORKLOADS_SCALE_ADVICE_H
#define WORKLOADS_SCALE_ADVICE_H

#include "workloads/values.h"

typedef enum {
    TROUBLE_NONE,
    TROUBLE_INPUTS_OVERFLOW,
    TROUBLE_RESULT_OVERFLOWS,
    TROUBLE_UNDERFLOW,   // of inputs or outputs: it costs the result more than rounding does
    TROUBLE_NO_HEADROOM, // nothing is seen to overflow, but a sum on the way might
    TROUBLE_COUNT
} RangeProblem;

typedef struct {
    RangeProblem trouble;
    bool found;                   // there is trouble, and these scales end it
    int exponents[MOST_OPERANDS]; // one for all operands, where that is enough
} ScaleAdvice;

bool product_scale_advice(const Problem *problem, const Values *inputs, ScaleAdvice *advice,
                          Error *error);
bool qr_scale_advice(const Problem *problem, const Values *inputs, ScaleAdvice *advice,
                     Error *error);

#endif
