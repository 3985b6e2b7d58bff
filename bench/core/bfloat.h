// bfloat16, the upper half of a float: rounding to nearest even, with subnormals.
#ifndef CORE_BFLOAT_H
#define CORE_BFLOAT_H

#include "core/half.h"

typedef uint16_t Bfloat; // the bit pattern

static inline float bfloat_to_float(Bfloat value) {
    return float_of_bits((uint32_t)value << 16);
}

static inline Bfloat bfloat_from_float(float value) {
    const uint32_t bits = bits_of_float(value);
    const uint32_t rounded = bits + 0x7fffU + (bits >> 16 & 1U);
    // Rounding could carry a NaN's low bits into its exponent, or drop them all.
    const uint32_t quiet = bits | 0x00400000U;
    return (Bfloat)(select_bits((bits & 0x7fffffffU) > 0x7f800000U, quiet, rounded) >> 16);
}

#endif
