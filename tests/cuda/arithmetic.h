// How the stand-in libraries multiply. They take every liberty that their math mode allows.
#ifndef TESTS_CUDA_ARITHMETIC_H
#define TESTS_CUDA_ARITHMETIC_H

#include "card.h"
#include "kernels/emulated/tensor_core.h"

typedef struct {
    Format storage, sums;
    bool tensor_cores;      // for half operands
    bool tf32;              // for float operands, from Ampere on
    bool half_operands;     // float operands are rounded to half, for the tensor cores
    bool half_partial_sums; // a long sum is split, and the parts are added in the output's half
    const TensorCore *core; // set by math_settle
} Math;

// Leaves of what is `allowed` that which the card can do, and lets the faults have their way.
Math math_settle(Math allowed, const Card *card);

// How many times as long as its operations it takes: imitated tensor cores are slow, and so is the
// generic code that serves half without tensor cores from Hopper on.
double math_slowdown(const Math *settled, const Card *card);

float math_dot(const Math *math, const float *a, const float *b, size_t count);

static inline size_t format_bytes(Format format) {
    return format == FORMAT_FP16 ? sizeof(Half) : sizeof(float);
}

static inline float element_load(Format format, const void *array, size_t index) {
    return format == FORMAT_FP16 ? half_to_float(((const Half *)array)[index])
                                 : ((const float *)array)[index];
}

static inline float element_round(Format format, float value) {
    return format == FORMAT_FP16 ? half_to_float(half_from_float(value)) : value;
}

// array[index] = alpha * sum + beta * array[index], which is not read if beta is 0.
void element_update(Format format, void *array, size_t index, float alpha, float sum, float beta);

// Reads alpha and beta from the host. It complains of a pair that was meant for the other format.
bool read_factors(Format format, const void *alpha, const void *beta, float factors[2]);

float *new_floats(size_t count); // zeroed

#endif
