// What rounding to halves does to a network's values, and how far two values lie apart.
#ifndef NETWORK_ACCURACY_ROUNDING_H
#define NETWORK_ACCURACY_ROUNDING_H

#include "core/half.h"
#include "core/half_range.h"
#include "network/accuracy/walk.h"
#include "results/accuracy_facts.h"

#include <math.h>

#define HALF_LEAST_NORMAL 0x1p-14F
#define HALF_LEAST_INFINITE 65520.0F

static inline float round_to_half(float value) {
    return half_to_float(half_from_float(value));
}

// Converters give a finite constant the nearest finite half.
static inline float round_constant(float value) {
    const bool is_large = fabsf(value) > (float)HALF_MAX && isfinite(value);
    return is_large ? copysignf((float)HALF_MAX, value) : round_to_half(value);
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

HalfRange value_range(const Value *value); // empty unless it is a tensor of fp32

// A rounded copy of a lane, or the same value where it is not of fp32. NULL on failure.
Value *wire_rounded(const Wire *wire, size_t lane, Error *error);

// Scales and bounds that decide a tensor's size are no activations: converters leave them alone.
bool input_is_rounded(const Visit *visit, size_t wire);

typedef struct {
    double error;     // of reals, in the Frobenius norm; else the share of entries that differ
    double nonfinite; // entries that are Inf or NaN where the exact one is not
} Change;

// Both are NaN for what is not a tensor of numbers. Where it may be masked, entries that are far
// below zero in both agree.
Change output_change(const Value *exact, const Value *other, bool may_be_masked);

static inline Change value_change(const Value *exact, const Value *other) {
    return output_change(exact, other, true);
}

static inline bool change_matters(Change change) {
    return change.error > ACCURACY_TOLERANCE || change.nonfinite > 0;
}

#endif
