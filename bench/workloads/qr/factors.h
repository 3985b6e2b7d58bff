// Applies the factors that a kernel returned to a few vectors, in double precision.
// They are read a column at a time, so the host never holds them whole.
#ifndef WORKLOADS_QR_FACTORS_H
#define WORKLOADS_QR_FACTORS_H

#include "workloads/test_problem.h"

typedef struct {
    const KernelOutput *answer;
    size_t m, reflectors;
    size_t capacity; // how many vectors there is room for
    double *vectors; // m elements each
    float *column;   // m elements of scratch
    float *tau;
} Factors;

size_t factors_host_bytes(const QrShape *shape);

// Close them after a failure too.
bool factors_open(const QrShape *shape, const KernelOutput *answer, Factors *factors, Error *error);
void factors_close(Factors *factors);

void factors_clear(Factors *factors, size_t count);

// Adds `weight` times a column of R to one vector.
bool factors_add_r(Factors *factors, size_t column, double weight, size_t vector, Error *error);

// Multiplies the first `count` vectors by Q, or by its transpose.
bool factors_apply_q(Factors *factors, size_t count, bool transpose, Error *error);

#endif
