#include "core/half_range.h"

#include "core/half.h"

#include <math.h>

enum {
    LEAST_NORMAL_BITS = 0x0400,
    INFINITY_BITS = 0x7c00
};

static void add_magnitude(HalfRange *range, float magnitude) {
    const Half half = half_from_float(magnitude);
    range->largest = magnitude > range->largest ? magnitude : range->largest;
    range->least = range->least == 0 || magnitude < range->least ? magnitude : range->least;
    range->squares += (double)magnitude * magnitude;
    range->overflowing += half == INFINITY_BITS;
    if (half < LEAST_NORMAL_BITS) {
        const double lost = (double)magnitude - half_to_float(half);
        range->underflow += lost * lost;
        range->flushed += half == 0;
        range->subnormal += half != 0;
    }
}

void half_range_add(HalfRange *range, const float *values, size_t count) {
    HalfRange sum = *range;
    sum.count += count;
    for (size_t i = 0; i < count; i++) {
        if (values[i] == 0) {
            sum.zeros++;
        } else if (!isfinite(values[i])) {
            sum.nonfinite++;
        } else {
            add_magnitude(&sum, fabsf(values[i]));
        }
    }
    *range = sum;
}

double half_range_loss(const HalfRange *range) {
    return range->squares > 0 ? sqrt(range->underflow / range->squares) : 0;
}
