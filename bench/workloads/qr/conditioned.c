// A = U S V', where U and V are products of random signs and Hadamard transforms. Those mix well,
// cost n log n for a vector, and need no function of libm, so every machine gets the same bits.
#include "workloads/qr/conditioned.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// `length` is a power of two.
static void hadamard(double *x, size_t length) {
    for (size_t span = 1; span < length; span *= 2) {
        for (double *block = x; block < x + length; block += 2 * span) {
            for (size_t i = 0; i < span; i++) {
                const double sum = block[i] + block[i + span];
                block[i + span] = (block[i] - block[i + span]) * M_SQRT1_2;
                block[i] = sum * M_SQRT1_2;
            }
        }
    }
}

// Multiplies x by the orthogonal matrix that `key` stands for. A length that is no power of two is
// covered by two overlapping windows, taken in turn.
static void mix(double *x, size_t length, uint64_t key) {
    enum {
        ROUNDS = 5
    };
    size_t window = 1;
    while (2 * window <= length) {
        window *= 2;
    }
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < length; i++) {
            x[i] *= 1 - 2 * (double)(random_bits(key, i) >> round & 1U);
        }
        hadamard(round % 2 ? x + length - window : x, window);
    }
}

static double power(double base, size_t exponent) {
    double result = 1;
    for (; exponent > 0; exponent /= 2) {
        result *= exponent % 2 ? base : 1;
        base *= base;
    }
    return result;
}

// Of a value in (0, 1], by bisection.
static double root(double value, size_t degree) {
    double low = 0;
    double high = 1;
    for (double middle = 0.5; low < middle && middle < high;) {
        *(power(middle, degree) < value ? &low : &high) = middle;
        middle = (low + high) / 2;
    }
    return high;
}

float *qr_conditioned_matrix(const Problem *problem, Error *error) {
    const QrShape *shape = &problem->shape.qr;
    const size_t shorter = min_size(shape->m, shape->n);
    const size_t longer = max_size(shape->m, shape->n);
    const double ratio = root(1 / shape->condition, shorter - 1);
    // A wide matrix is made row by row.
    const bool tall = shape->m >= shape->n;
    const size_t along = tall ? 1 : shape->m;
    const size_t across = tall ? shape->m : 1;

    double *x = allocate(longer, sizeof *x, error);
    float *matrix = x ? allocate(shape->m * shape->n, sizeof *matrix, error) : NULL;
    for (size_t j = 0; matrix && j < shorter; j++) {
        memset(x, 0, longer * sizeof *x);
        x[j] = 1;
        mix(x, shorter, random_key(problem->seed, 0));
        double singular_value = problem->scale;
        for (size_t i = 0; i < shorter; i++) {
            x[i] *= singular_value;
            singular_value *= ratio;
        }
        mix(x, longer, random_key(problem->seed, 1));
        for (size_t i = 0; i < longer; i++) {
            matrix[i * along + j * across] = (float)x[i];
        }
    }
    free(x);
    return matrix;
}
