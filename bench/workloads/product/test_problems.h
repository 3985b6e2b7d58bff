// The test problems of GEMM and convolution.
#ifndef WORKLOADS_PRODUCT_TEST_PROBLEMS_H
#define WORKLOADS_PRODUCT_TEST_PROBLEMS_H

#include "workloads/test_problem.h"

extern const TestProblemKind product_exact; // signs, and a checksum over every output
extern const TestProblemKind product_real;  // the case's inputs, against double precision

size_t product_host_bytes(const Problem *problem);
double product_values_read(const Shape *shape);

#endif
