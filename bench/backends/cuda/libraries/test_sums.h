// Has a GEMM or a convolution compute a few sums of our choosing, in its real shape.
#ifndef BACKENDS_CUDA_LIBRARIES_TEST_SUMS_H
#define BACKENDS_CUDA_LIBRARIES_TEST_SUMS_H

#include "backends/backend.h"

enum {
    MOST_TERMS = 64,
    // Each term is this times a number in the storage format, so it can be too large for a half.
    TERM_FACTOR = 256
};

// The sum of `count` terms, of which the first are neighbours if `together` is set. Otherwise they
// are spread from the first place to the last. All other terms of the inner product are zero.
typedef struct {
    size_t count; // 0: it is not computed
    bool together;
    float terms[MOST_TERMS];
} TestSum;

// How many terms a test may have.
size_t test_sums_depth(const Shape *shape);

// The job has its buffers, and what they held is lost.
bool test_sums_compute(Job *job, const Routine *routine, const TestSum *tests, size_t count,
                       float *results, Error *error);

#endif
