#include "arithmetic.h"

#include "context.h"
#include "rules.h"

#include <math.h>
#include <stdlib.h>

enum {
    SPLIT_TERMS = 16 // far fewer than a real split has, so that the shortest of cases meets it
};

// NVIDIA_TF32_OVERRIDE=0 is documented. That 1 forces TF32 on is known from its users.
static bool tf32_is_overridden(const char *value) {
    const char *setting = getenv("NVIDIA_TF32_OVERRIDE");
    return setting && strcmp(setting, value) == 0;
}

Math math_settle(Math allowed, const Card *card) {
    const bool is_half = allowed.storage == FORMAT_FP16;
    // A GTX 1650 has no tensor cores, but it runs their instructions, and the libraries use them.
    const TensorCore *core = tensor_core_of(card->architecture);
    Math math = allowed;
    math.sums = fault() == FAULT_WIDE_SUMS ? FORMAT_FP32 : allowed.sums;
    math.half_operands = !is_half && core && allowed.half_operands;
    math.tensor_cores = is_half && core && fault() != FAULT_NEVER_TENSOR &&
                        (allowed.tensor_cores || fault() == FAULT_ALWAYS_TENSOR);
    math.tf32 = !is_half && card->architecture >= 80 &&
                (fault() == FAULT_ALWAYS_TF32 || tf32_is_overridden("1") ||
                 (allowed.tf32 && !tf32_is_overridden("0")));
    math.half_partial_sums = is_half && allowed.sums == FORMAT_FP32 &&
                             (allowed.half_partial_sums || fault() == FAULT_HALF_PARTIAL_SUMS);
    math.core = math.tensor_cores || math.half_operands ? core : NULL;
    return math;
}

double math_slowdown(const Math *settled, const Card *card) {
    if (settled->core) {
        return card_imitates_tensor_cores(card) ? 8 : 1;
    }
    return settled->storage == FORMAT_FP16 && card->architecture >= 90 ? 4 : 1;
}

static float to_tf32(float value) {
    return isfinite(value) ? float_of_bits((bits_of_float(value) + 0x1000U) & ~0x1fffU) : value;
}

static float tensor_dot(const Math *math, const float *a, const float *b, size_t count) {
    float sum = 0;
    for (size_t first = 0; first < count; first += LONGEST_TENSOR_BLOCK) {
        const size_t terms = min_size(count - first, LONGEST_TENSOR_BLOCK);
        Half halves[2][LONGEST_TENSOR_BLOCK];
        for (size_t i = 0; i < terms; i++) {
            halves[0][i] = half_from_float(a[first + i]);
            halves[1][i] = half_from_float(b[first + i]);
        }
        sum = tensor_core_dot(math->core, math->sums, halves[0], halves[1], terms, sum);
    }
    return sum;
}

static float unsplit_dot(const Math *math, const float *a, const float *b, size_t count) {
    if (math->core) {
        return tensor_dot(math, a, b, count);
    }
    float sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (math->sums == FORMAT_FP16) {
            sum = half_to_float(half_from_double((double)a[i] * b[i] + sum));
        } else {
            sum = math->tf32 ? fmaf(to_tf32(a[i]), to_tf32(b[i]), sum) : fmaf(a[i], b[i], sum);
        }
    }
    return sum;
}

float math_dot(const Math *math, const float *a, const float *b, size_t count) {
    if (!math->half_partial_sums || count <= SPLIT_TERMS) {
        return unsplit_dot(math, a, b, count);
    }
    const size_t half = round_up(count / 2, SPLIT_TERMS);
    return element_round(FORMAT_FP16, unsplit_dot(math, a, b, half)) +
           element_round(FORMAT_FP16, unsplit_dot(math, a + half, b + half, count - half));
}

void element_update(Format format, void *array, size_t index, float alpha, float sum, float beta) {
    const float value = alpha * sum + (beta == 0 ? 0 : beta * element_load(format, array, index));
    if (format == FORMAT_FP16) {
        ((Half *)array)[index] = half_from_float(value);
    } else {
        ((float *)array)[index] = value;
    }
}

// A float 1 read as a half is 0, and a half 1 read as a float ends in 3c00. A real library says
// nothing, and gives zeros or nonsense.
bool read_factors(Format format, const void *alpha, const void *beta, float factors[2]) {
    if (!memory_is_on_host(alpha) || !memory_is_on_host(beta)) {
        return false;
    }
    factors[0] = element_load(format, alpha, 0);
    factors[1] = element_load(format, beta, 0);
    return OBEYS("alpha and beta have the type that the call asks for",
                 fabsf(factors[0]) == 1 && (factors[1] == 0 || factors[1] == 1));
}

float *new_floats(size_t count) {
    float *floats = calloc(count + 1, sizeof *floats);
    if (!floats) {
        abort();
    }
    return floats;
}
