// How values sit in fp16's range.
#ifndef CORE_HALF_RANGE_H
#define CORE_HALF_RANGE_H

#include <stddef.h>
#include <stdint.h>

// Start with {0}. No value is in two of the classes.
typedef struct {
    uint64_t count;
    uint64_t zeros;
    uint64_t nonfinite;    // Inf or NaN already; they are left out of all that follows
    uint64_t overflowing;  // round to Inf
    uint64_t subnormal;    // round to a half with fewer than 11 bits
    uint64_t flushed;      // round to zero
    double largest, least; // in magnitude; the least is of those that are not zero
    double squares;        // the sum of them
    double underflow;      // the same of the rounding errors of the subnormal and the flushed
} HalfRange;

void half_range_add(HalfRange *range, const float *values, size_t count);

// The share of the values' norm that underflow takes. Ordinary rounding takes about 2e-4.
double half_range_loss(const HalfRange *range);

#endif
