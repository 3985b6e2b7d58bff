// What rounding to halves does to a network's values, and how far two values lie apart.
#ifndef NETWORK_ACCURACY_ROUNDING_H
#define NETWORK_ACCURACY_ROUNDING_H

#include "core/half.h"
#include "core/half_range.h"
#include "network/accuracy/interpreter.h"
#include "results/accuracy_facts.h"

#include <math.h>

#define HALF_LEAST_NORMAL 0x1p-14F
#define HALF_LEAST_INFINITE 65520.0F

static inline float round_to_half(float value) {
    return half_to_float(half_from_float(value));
}

// Converters give a finite constant the nearest finite half.
static inline float round_value(float value, bool is_constant) {
    const bool saturates = is_constant && fabsf(value) > (float)HALF_MAX && isfinite(value);
    return saturates ? copysignf((float)HALF_MAX, value) : round_to_half(value);
}

static inline bool overflows(float value) {
    return fabsf(value) >= HALF_LEAST_INFINITE && isfinite(value);
}

// By more than the tolerance. A NaN agrees with a NaN alone, and an infinity with itself.
static inline bool differs(double value, double exact) {
    if (!isfinite(value) || !isfinite(exact)) {
        return isnan(exact) ? !isnan(value) : value != exact;
    }
    return fabs(value - exact) > ACCURACY_TOLERANCE * fabs(exact);
}

HalfRange value_range(const RuntimeValue *value); // empty unless it is a tensor of fp32

// A rounded copy, or the same value where it is not of fp32. NULL on failure.
RuntimeValue *value_rounded(RuntimeValue *value, bool is_constant, Error *error);

// Scales and bounds that decide a tensor's size are no activations: converters leave them alone.
bool input_is_rounded(const NodeRun *run, size_t input);

typedef struct {
    double error;     // of reals, in the Frobenius norm; else the share of entries that differ
    double nonfinite; // entries that are Inf or NaN where the exact one is not
} ValueChange;

// Both are NaN for what is not a tensor of numbers. Where it may be masked, entries that are far
// below zero in both agree.
ValueChange value_change(const RuntimeValue *exact, const RuntimeValue *other, bool may_be_masked);

static inline bool change_matters(ValueChange change) {
    return change.error > ACCURACY_TOLERANCE || change.nonfinite > 0;
}

#endif
