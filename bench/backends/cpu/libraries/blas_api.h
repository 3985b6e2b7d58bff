// What we use of CBLAS and LAPACK with 32-bit integers, so that no header is needed to build.
// tests/slow/vendor-headers compares it with OpenBLAS's headers and with MKL's.
#ifndef BACKENDS_CPU_LIBRARIES_BLAS_API_H
#define BACKENDS_CPU_LIBRARIES_BLAS_API_H

enum {
    BLAS_COLUMN_MAJOR = 102,
    BLAS_AS_IS = 111,
    BLAS_TRANSPOSED = 112
};

// clang-format off
#define BLAS_FUNCTIONS(X)                                                                          \
    X(void, cblas_sgemm,                                                                           \
      (unsigned order, unsigned op_a, unsigned op_b, int m, int n, int k, float alpha,             \
       const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc))

// Some builds lack it.
#define LAPACK_FUNCTIONS(X)                                                                        \
    X(void, sgeqrf_,                                                                               \
      (const int *m, const int *n, float *a, const int *lda, float *tau, float *work,              \
       const int *work_size, int *info))
// clang-format on

#endif
