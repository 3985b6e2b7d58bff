// sgemm and sgeqrf, which OpenBLAS and MKL offer alike. A job's `library` must begin with a Blas.
#ifndef BACKENDS_CPU_LIBRARIES_BLAS_H
#define BACKENDS_CPU_LIBRARIES_BLAS_H

#include "backends/backend.h"
#include "backends/cpu/libraries/blas_api.h"
#include "backends/library.h"

typedef struct {
    BLAS_FUNCTIONS(LIBRARY_POINTER)
    LAPACK_FUNCTIONS(LIBRARY_POINTER)
    const char *name;
    char kernels[64]; // the set that the library chose for this processor
} Blas;

bool blas_bind(void *handle, const char *name, Blas *blas, Error *error);

// A product large enough for every thread makes a library load its kernels and map its buffers.
bool blas_warm_up(const Blas *blas, size_t threads, Error *error);

void blas_name_algorithm(Job *job, const char *routine);

static inline unsigned blas_operation(bool transposed) {
    return transposed ? BLAS_TRANSPOSED : BLAS_AS_IS;
}

// These run a batch as a loop.
bool blas_plan_gemm(Job *job, Error *error);
bool blas_run_gemm(Job *job, Error *error);

extern const Routine blas_qr;

#endif
