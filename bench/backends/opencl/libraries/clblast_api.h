// What we use of CLBlast's C interface, so that no header is needed to build.
// tests/slow/vendor-headers compares it with the real one.
#ifndef BACKENDS_OPENCL_LIBRARIES_CLBLAST_API_H
#define BACKENDS_OPENCL_LIBRARIES_CLBLAST_API_H

#include "backends/opencl/api.h"

enum {
    CLBLAST_COLUMN_MAJOR = 102,
    CLBLAST_AS_IS = 111,
    CLBLAST_TRANSPOSED = 112,
    CLBLAST_CROSS_CORRELATION = 151,
    CLBLAST_TOO_LITTLE_LOCAL_MEMORY = -2046
};

// clang-format off
#define CLBLAST_PRODUCT unsigned layout, unsigned op_a, unsigned op_b, size_t m, size_t n, size_t k
#define CLBLAST_MATRIX cl_mem, size_t /* offset */, size_t /* column stride */
#define CLBLAST_BATCH CLBLAST_MATRIX, size_t /* batch stride */
#define CLBLAST_QUEUE cl_command_queue *, cl_event *

#define CLBLAST_TEMPORARY_SIZE                                                                     \
    (CLBLAST_PRODUCT, size_t offset_a, size_t lda, size_t offset_b, size_t ldb, size_t offset_c,   \
     size_t ldc, cl_command_queue *, size_t *bytes)
#define CLBLAST_GEMM(Scalar)                                                                       \
    (CLBLAST_PRODUCT, Scalar alpha, CLBLAST_MATRIX, CLBLAST_MATRIX, Scalar beta, CLBLAST_MATRIX,   \
     CLBLAST_QUEUE, cl_mem temporary)
#define CLBLAST_BATCHED_GEMM(Scalar)                                                               \
    (CLBLAST_PRODUCT, Scalar alpha, CLBLAST_BATCH, CLBLAST_BATCH, Scalar beta, CLBLAST_BATCH,      \
     size_t batch, CLBLAST_QUEUE)
#define CLBLAST_CONVOLUTION                                                                        \
    (unsigned mode, size_t c, size_t h, size_t w, size_t r, size_t s, size_t pad_h, size_t pad_w,  \
     size_t stride_h, size_t stride_w, size_t dilation_h, size_t dilation_w, size_t k, size_t n,   \
     cl_mem image, size_t image_offset, cl_mem filter, size_t filter_offset, cl_mem result,        \
     size_t result_offset, CLBLAST_QUEUE)

#define CLBLAST_FUNCTIONS(X)                                                                       \
    X(int, CLBlastSGemmTempBufferSize, CLBLAST_TEMPORARY_SIZE)                                     \
    X(int, CLBlastHGemmTempBufferSize, CLBLAST_TEMPORARY_SIZE)                                     \
    X(int, CLBlastSgemmWithTempBuffer, CLBLAST_GEMM(float))                                        \
    X(int, CLBlastHgemmWithTempBuffer, CLBLAST_GEMM(uint16_t))                                     \
    X(int, CLBlastSgemmStridedBatched, CLBLAST_BATCHED_GEMM(float))                                \
    X(int, CLBlastHgemmStridedBatched, CLBLAST_BATCHED_GEMM(uint16_t))                             \
    X(int, CLBlastSconvgemm, CLBLAST_CONVOLUTION)                                                  \
    X(int, CLBlastHconvgemm, CLBLAST_CONVOLUTION)                                                  \
    X(int, CLBlastClearCache, (void))
// clang-format on

#endif
