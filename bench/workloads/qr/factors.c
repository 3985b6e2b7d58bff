#include "workloads/qr/factors.h"

#include "support/vectorised.h"

#include <stdlib.h>
#include <string.h>

// As many as stay in a cache while the reflectors stream past.
static size_t capacity_for(const QrShape *shape) {
    return min_size(max_size(MIB / sizeof(double) / shape->m, 1), shape->n);
}

size_t factors_host_bytes(const QrShape *shape) {
    return shape->m * (capacity_for(shape) * sizeof(double) + sizeof(float)) +
           min_size(shape->m, shape->n) * sizeof(float);
}

bool factors_open(const QrShape *shape, const KernelOutput *answer, Factors *factors,
                  Error *error) {
    *factors = (Factors){.answer = answer,
                         .m = shape->m,
                         .reflectors = min_size(shape->m, shape->n),
                         .capacity = capacity_for(shape)};
    factors->vectors = allocate(factors->capacity * shape->m, sizeof(double), error);
    factors->column = allocate(shape->m, sizeof(float), error);
    factors->tau = allocate(factors->reflectors, sizeof(float), error);
    return factors->vectors && factors->column && factors->tau &&
           answer->read(answer->context, 1, 0, factors->reflectors, factors->tau, error);
}

void factors_close(Factors *factors) {
    free(factors->vectors);
    free(factors->column);
    free(factors->tau);
}

void factors_clear(Factors *factors, size_t count) {
    memset(factors->vectors, 0, count * factors->m * sizeof(double));
}

static bool read_column(Factors *factors, size_t column, size_t first, size_t count, Error *error) {
    const KernelOutput *answer = factors->answer;
    return answer->read(answer->context, 0, column * factors->m + first, count, factors->column,
                        error);
}

VECTORISED static void add_multiple(double *y, double weight, const float *x, size_t count) {
    for (size_t i = 0; i < count; i++) {
        y[i] += weight * x[i];
    }
}

// Several partial sums, which the compiler may not introduce by itself, let this vectorise.
VECTORISED static double dot(const double *y, const float *x, size_t count) {
    enum {
        LANES = 8
    };
    double sums[LANES] = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            sums[lane] += y[i + lane] * x[i + lane];
        }
    }
    double sum = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        sum += sums[lane] + (i + lane < count ? y[i + lane] * x[i + lane] : 0);
    }
    return sum;
}

bool factors_add_r(Factors *factors, size_t column, double weight, size_t vector, Error *error) {
    const size_t rows = min_size(column + 1, factors->m);
    if (!read_column(factors, column, 0, rows, error)) {
        return false;
    }
    add_multiple(factors->vectors + vector * factors->m, weight, factors->column, rows);
    return true;
}

bool factors_apply_q(Factors *factors, size_t count, bool transpose, Error *error) {
    for (size_t step = 0; step < factors->reflectors; step++) {
        const size_t j = transpose ? step : factors->reflectors - 1 - step;
        const size_t length = factors->m - j;
        if (!read_column(factors, j, j, length, error)) {
            return false;
        }
        factors->column[0] = 1;
        for (size_t vector = 0; vector < count; vector++) {
            double *y = factors->vectors + vector * factors->m + j;
            add_multiple(y, -factors->tau[j] * dot(y, factors->column, length), factors->column,
                         length);
        }
    }
    return true;
}
