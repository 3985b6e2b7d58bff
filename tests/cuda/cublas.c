// The stand-in for cuBLAS, after the guide's sections on cublasMath_t, cublasComputeType_t, the
// use of tensor cores, and cublasGemmEx.
#include "arithmetic.h"
#include "handle.h"
#include "rules.h"

#include <cublas_v2.h>
#include <stdlib.h>

#define HANDLE "a cuBLAS handle"
#define DISALLOW CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION

struct cublasContext {
    Handle head;
    unsigned mode;
};

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
    static const int versions[][3] = {{10, 2, 2}, {11, 11, 3}, {12, 9, 1}, {13, 1, 0}};
    *value = versions[RELEASE / 1000 - 10][type];
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = handle_new(HANDLE, sizeof **handle, RELEASE);
    return *handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    return handle_free(HANDLE, handle) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
    return handle_set_stream(HANDLE, handle, streamId) ? CUBLAS_STATUS_SUCCESS
                                                       : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    if (!object_is(HANDLE, handle)) {
        return CUBLAS_STATUS_NOT_INITIALIZED;
    }
    REQUIRE("cuBLAS has that math mode",
            RELEASE >= 11000 ? (mode & ~DISALLOW) <= CUBLAS_TF32_TENSOR_OP_MATH
                             : mode <= CUBLAS_TENSOR_OP_MATH,
            CUBLAS_STATUS_INVALID_VALUE);
    handle->mode = mode;
    return CUBLAS_STATUS_SUCCESS;
}

typedef struct {
    const void *pointer; // the device's, until `reach` has made it the host's
    cudaDataType type;
    int leading;
    long long stride;
    cublasOperation_t operation;
    int rows, columns; // after the operation
} Matrix;

typedef struct {
    Matrix a, b, c;
    int batch;
    float factors[2];
    Math math;
} Product;

static Format format_of(cudaDataType type) {
    return type == CUDA_R_16F ? FORMAT_FP16 : FORMAT_FP32;
}

static size_t index_in(const Matrix *matrix, size_t member, size_t row, size_t column) {
    const bool is_plain = matrix->operation == CUBLAS_OP_N;
    return member * (size_t)matrix->stride + (is_plain ? row : column) +
           (is_plain ? column : row) * (size_t)matrix->leading;
}

static size_t span_bytes(const Matrix *matrix, int batch) {
    return format_bytes(format_of(matrix->type)) *
           (index_in(matrix, batch - 1, matrix->rows - 1, matrix->columns - 1) + 1);
}

static cublasStatus_t reach(Matrix *matrix, int batch) {
    REQUIRE("an operation is N, T or C", matrix->operation <= CUBLAS_OP_C,
            CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE("a leading dimension is no less than the stored rows",
            matrix->leading >= (matrix->operation == CUBLAS_OP_N ? matrix->rows : matrix->columns),
            CUBLAS_STATUS_INVALID_VALUE);
    matrix->pointer = memory_reach((uintptr_t)matrix->pointer, span_bytes(matrix, batch),
                                   format_bytes(format_of(matrix->type)));
    return matrix->pointer ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

static cublasStatus_t reach_all(Product *product) {
    const Matrix *c = &product->c;
    REQUIRE("a product's sizes are positive",
            c->rows > 0 && c->columns > 0 && product->a.columns > 0 && product->batch > 0,
            CUBLAS_STATUS_INVALID_VALUE);
    TRY(reach(&product->a, product->batch));
    TRY(reach(&product->b, product->batch));
    TRY(reach(&product->c, product->batch));
    REQUIRE("the results of a batch do not overlap",
            product->batch == 1 || c->stride >= (long long)c->leading * c->columns,
            CUBLAS_STATUS_INVALID_VALUE);
    return CUBLAS_STATUS_SUCCESS;
}

// Before 11, tensor cores had to be asked for, and they took only multiples of 8.
static cublasStatus_t allow_as_10(Product *product, unsigned mode, unsigned compute,
                                  cublasGemmAlgo_t algorithm) {
    REQUIRE("cuBLAS 10 computes in a cudaDataType", compute == CUDA_R_16F || compute == CUDA_R_32F,
            CUBLAS_STATUS_NOT_SUPPORTED);
    const int sizes = product->a.columns | product->a.leading | product->b.leading |
                      product->c.leading | 2 * product->c.rows;
    const bool tensor = sizes % 8 == 0 && (mode == CUBLAS_TENSOR_OP_MATH ||
                                           algorithm == CUBLAS_GEMM_DEFAULT_TENSOR_OP);
    product->math =
        (Math){.sums = format_of(compute), .tensor_cores = tensor, .half_operands = tensor};
    return CUBLAS_STATUS_SUCCESS;
}

// CUBLAS_PEDANTIC_MATH does nothing here: it serves the calls that have no cublasComputeType_t.
static cublasStatus_t allow_as_11(Product *product, unsigned mode, cublasComputeType_t compute,
                                  cublasGemmAlgo_t algorithm) {
    const bool is_16 = compute == CUBLAS_COMPUTE_16F || compute == CUBLAS_COMPUTE_16F_PEDANTIC;
    const bool is_pedantic =
        compute == CUBLAS_COMPUTE_16F_PEDANTIC || compute == CUBLAS_COMPUTE_32F_PEDANTIC;
    const bool is_fast =
        compute == CUBLAS_COMPUTE_32F_FAST_16F || compute == CUBLAS_COMPUTE_32F_FAST_TF32;
    REQUIRE("from 11 on, cuBLAS computes in a cublasComputeType_t",
            is_16 || is_pedantic || is_fast || compute == CUBLAS_COMPUTE_32F,
            CUBLAS_STATUS_NOT_SUPPORTED);
    product->math = (Math){.sums = is_16 ? FORMAT_FP16 : FORMAT_FP32};
    if (!is_pedantic) {
        product->math.tensor_cores = true;
        product->math.half_partial_sums = !(mode & DISALLOW);
        product->math.tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32 ||
                             (mode & ~DISALLOW) == CUBLAS_TF32_TENSOR_OP_MATH;
        product->math.half_operands = compute == CUBLAS_COMPUTE_32F_FAST_16F ||
                                      (mode & ~DISALLOW) == CUBLAS_TENSOR_OP_MATH ||
                                      algorithm == CUBLAS_GEMM_DEFAULT_TENSOR_OP;
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t choose_math(Product *product, cublasHandle_t handle,
                                  cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    const cudaDataType type = product->a.type;
    REQUIRE("cuBLAS chooses its own algorithm",
            algorithm == CUBLAS_GEMM_DEFAULT || algorithm == CUBLAS_GEMM_DEFAULT_TENSOR_OP,
            CUBLAS_STATUS_NOT_SUPPORTED);
    TRY(RELEASE >= 11000 ? allow_as_11(product, handle->mode, compute, algorithm)
                         : allow_as_10(product, handle->mode, compute, algorithm));
    Math *math = &product->math;
    const bool is_single = math->sums == FORMAT_FP32;
    REQUIRE("the types of a product are a row of cublasGemmEx's table",
            (type == CUDA_R_16F || (type == CUDA_R_32F && is_single)) && product->b.type == type &&
                (product->c.type == type || (product->c.type == CUDA_R_32F && is_single)),
            CUBLAS_STATUS_NOT_SUPPORTED);
    math->storage = format_of(type);
    // Only a sum that is long beside the result is worth splitting.
    math->half_partial_sums &= product->c.type == CUDA_R_16F &&
                               product->a.columns > product->c.rows &&
                               product->a.columns > product->c.columns;
    return CUBLAS_STATUS_SUCCESS;
}

// A single row or column goes to a matrix-vector kernel, which sums in fp32 whatever was allowed.
static double settle(Product *product, const Card *card) {
    if (product->c.rows == 1 || product->c.columns == 1) {
        product->math = math_settle((Math){product->math.storage, .sums = FORMAT_FP32}, card);
        return 1;
    }
    product->math = math_settle(product->math, card);
    return math_slowdown(&product->math, card);
}

static void run_member(const Product *product, size_t member, float *rows, float *column) {
    const size_t m = (size_t)product->c.rows;
    const size_t k = (size_t)product->a.columns;
    const Format storage = product->math.storage;
    for (size_t i = 0; i < m * k; i++) {
        rows[i] =
            element_load(storage, product->a.pointer, index_in(&product->a, member, i / k, i % k));
    }
    for (size_t j = 0; j < (size_t)product->c.columns; j++) {
        for (size_t p = 0; p < k; p++) {
            column[p] =
                element_load(storage, product->b.pointer, index_in(&product->b, member, p, j));
        }
        for (size_t i = 0; i < m; i++) {
            element_update(format_of(product->c.type), (void *)product->c.pointer,
                           index_in(&product->c, member, i, j), product->factors[0],
                           math_dot(&product->math, rows + i * k, column, k), product->factors[1]);
        }
    }
}

static CUresult run_product(void *arguments) {
    const Product *product = arguments;
    float *rows = new_floats((size_t)product->a.rows * (size_t)product->a.columns);
    float *column = new_floats((size_t)product->b.rows);
    for (size_t member = 0; member < (size_t)product->batch; member++) {
        run_member(product, member, rows, column);
    }
    free(rows);
    free(column);
    return CUDA_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k,
                                          const void *alpha, const void *A, cudaDataType Atype,
                                          int lda, long long strideA, const void *B,
                                          cudaDataType Btype, int ldb, long long strideB,
                                          const void *beta, void *C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount,
                                          cublasComputeType_t computeType, cublasGemmAlgo_t algo) {
    Product product = {.a = {A, Atype, lda, strideA, transa, m, k},
                       .b = {B, Btype, ldb, strideB, transb, k, n},
                       .c = {C, Ctype, ldc, strideC, CUBLAS_OP_N, m, n},
                       .batch = batchCount};
    if (!handle_check(HANDLE, handle)) {
        return CUBLAS_STATUS_EXECUTION_FAILED;
    }
    if (!handle_serves_card(&handle->head, RELEASE)) {
        return CUBLAS_STATUS_ARCH_MISMATCH;
    }
    TRY(choose_math(&product, handle, computeType, algo));
    TRY(reach_all(&product));
    if (!read_factors(product.math.sums, alpha, beta, product.factors)) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    const double slowdown = settle(&product, handle->head.context->card);
    work_queue(handle->head.stream, (Work){WORK_LIBRARY, run_product, &product, sizeof product,
                                           .flops = slowdown * 2 * m * n * k * batchCount,
                                           .is_half = Atype == CUDA_R_16F});
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void *alpha,
                            const void *A, cudaDataType Atype, int lda, const void *B,
                            cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo) {
    return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, A, Atype, lda, 0, B,
                                      Btype, ldb, 0, beta, C, Ctype, ldc, 0, 1, computeType, algo);
}
