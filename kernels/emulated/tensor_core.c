#include "kernels/emulated/tensor_core.h"

#include <math.h>

const TensorCore tensor_cores[TENSOR_CORE_COUNT] = {
    [TENSOR_CORE_VOLTA] = {"Volta", 70, 4, 23, -19},
    [TENSOR_CORE_TURING] = {"Turing", 75, 8, 24, -20},
    [TENSOR_CORE_AMPERE] = {"Ampere", 80, 8, 24, -20},
    [TENSOR_CORE_HOPPER] = {"Hopper", 90, 16, 25, -21},
};

enum {
    LEAST_FP16_EXPONENT = -14,
    LEAST_FP32_EXPONENT = -126
};

const TensorCore *tensor_core_of(int capability) {
    const TensorCore *found = NULL;
    for (size_t i = 0; i < TENSOR_CORE_COUNT; i++) {
        found = tensor_cores[i].first_capability <= capability ? &tensor_cores[i] : found;
    }
    return found;
}

// What the exponent field says: a subnormal keeps its format's least exponent.
static int exponent_of(float value, Format format) {
    const int exponent = (int)(bits_of_float(value) >> 23 & 0xff) - 127;
    const int least = format == FORMAT_FP16 ? LEAST_FP16_EXPONENT : LEAST_FP32_EXPONENT;
    return exponent > least ? exponent : least;
}

static double power_of_two(int exponent) {
    const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float value_of(uint32_t bits, Format format) {
    return format == FORMAT_FP16 ? half_to_float((Half)bits) : float_of_bits(bits);
}

// To nearest for fp16, but toward zero for fp32.
static uint32_t round_sum(double total, Format accumulator) {
    if (isnan(total)) {
        return accumulator == FORMAT_FP16 ? 0x7fffU : 0x7fffffffU;
    }
    if (accumulator == FORMAT_FP16) {
        return half_from_double(total);
    }
    const float nearest = (float)total;
    return bits_of_float(nearest) - (fabsf(nearest) > fabs(total));
}

uint32_t tensor_core_block(const TensorCore *core, Format accumulator, const Half *a, const Half *b,
                           size_t count, uint32_t c) {
    // c is one more term. The products are exact, and are not normalised; zeros have no exponent.
    const float addend = value_of(c, accumulator);
    double terms[LONGEST_TENSOR_BLOCK + 1] = {addend};
    double uncut = addend;
    int largest = accumulator == FORMAT_FP16 ? core->least_fp16_exponent : LEAST_FP32_EXPONENT;
    if (addend != 0) {
        largest = exponent_of(addend, accumulator);
    }
    for (size_t i = 0; i < count; i++) {
        const float x = half_to_float(a[i]);
        const float y = half_to_float(b[i]);
        const int exponent = exponent_of(x, FORMAT_FP16) + exponent_of(y, FORMAT_FP16);
        terms[i + 1] = (double)x * y;
        uncut += terms[i + 1];
        largest = terms[i + 1] != 0 && exponent > largest ? exponent : largest;
    }
    if (!isfinite(uncut)) {
        return round_sum(uncut, accumulator);
    }

    // Each term is cut toward zero to a whole number of units, and those add up exactly.
    const double units_in_one = power_of_two(core->fraction_bits - largest);
    int64_t units = 0;
    for (size_t i = 0; i <= count; i++) {
        units += (int64_t)(terms[i] * units_in_one);
    }
    return round_sum((double)units / units_in_one, accumulator);
}

float tensor_core_dot(const TensorCore *core, Format accumulator, const Half *a, const Half *b,
                      size_t count, float c) {
    uint32_t bits = accumulator == FORMAT_FP16 ? half_from_float(c) : bits_of_float(c);
    for (size_t first = 0; first < count; first += core->block) {
        bits = tensor_core_block(core, accumulator, a + first, b + first,
                                 min_size(core->block, count - first), bits);
    }
    return value_of(bits, accumulator);
}
