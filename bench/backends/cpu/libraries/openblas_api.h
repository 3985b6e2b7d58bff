// What we use of OpenBLAS beyond blas_api.h. tests/slow/vendor-headers compares it with the real
// header.
#ifndef BACKENDS_CPU_LIBRARIES_OPENBLAS_API_H
#define BACKENDS_CPU_LIBRARIES_OPENBLAS_API_H

#define OPENBLAS_FUNCTIONS(X)                                                                      \
    X(char *, openblas_get_config, (void))                                                         \
    X(char *, openblas_get_corename, (void))                                                       \
    X(int, openblas_get_num_threads, (void))                                                       \
    X(void, openblas_set_num_threads, (int threads))

#endif
