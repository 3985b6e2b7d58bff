// What we use of MKL beyond blas_api.h. tests/slow/vendor-headers compares it with the real header.
#ifndef BACKENDS_CPU_LIBRARIES_MKL_API_H
#define BACKENDS_CPU_LIBRARIES_MKL_API_H

typedef struct {
    int MajorVersion, MinorVersion, UpdateVersion;
    char *ProductStatus, *Build, *Processor, *Platform;
} MklVersion;

enum {
    MKL_32_BIT_INTEGERS = 0,
    MKL_FOR_BLAS = 1,
    MKL_FOR_LAPACK = 5
};

// clang-format off
#define MKL_FUNCTIONS(X)                                                                           \
    X(int, MKL_Set_Interface_Layer, (int layer))                                                   \
    X(void, MKL_Get_Version, (MklVersion *version))                                                \
    X(void, MKL_Set_Dynamic, (int allowed))                                                        \
    X(void, MKL_Set_Num_Threads, (int threads))                                                    \
    X(int, MKL_Domain_Get_Max_Threads, (int domain))

// Older releases lack it.
#define MKL_OPTIONAL_FUNCTIONS(X)                                                                  \
    X(void, cblas_sgemm_batch_strided,                                                             \
      (unsigned order, unsigned op_a, unsigned op_b, int m, int n, int k, float alpha,             \
       const float *a, int lda, int stride_a, const float *b, int ldb, int stride_b, float beta,   \
       float *c, int ldc, int stride_c, int batch))
// clang-format on

#endif
