// GEMM by cuBLAS, in all five precisions.
#include "backends/cuda/libraries/arithmetic.h"
#include "backends/cuda/libraries/cublas_api.h"
#include "backends/cuda/libraries/trial_buffers.h"
#include "backends/cuda/libraries/vendor.h"
#include "backends/cuda/search.h"
#include "core/half.h"

#include <stdlib.h>

typedef struct {
    CUBLAS_FUNCTIONS(LIBRARY_POINTER)
    Version version;
    cublasHandle_t handle;
} Cublas;

#define SYMBOL(result, name, parameters) {#name, offsetof(Cublas, name), false},
static const LibrarySymbol symbols[] = {CUBLAS_FUNCTIONS(SYMBOL)};

static bool accept(void *handle, const Card *card, void *context, Error *error) {
    static const Vintage vintages[] = {
        {{13, 0, 0}, CUDA_RELEASE(13, 0)}, {{12, 8, 0}, CUDA_RELEASE(12, 9)},
        {{12, 0, 0}, CUDA_RELEASE(12, 0)}, {{11, 11, 0}, CUDA_RELEASE(11, 8)},
        {{11, 0, 0}, CUDA_RELEASE(11, 4)}, {{0, 0, 0}, CUDA_RELEASE(10, 2)}};
    Cublas *blas = context;
    return vendor_bind(handle, symbols, COUNT_OF(symbols), blas, error) &&
           vendor_check_version(blas->cublasGetProperty, vintages, card, &blas->version, error);
}

static const CudaFile files[] = {{"libcublas.so.13", 13, NULL},
                                 {"libcublas.so.12", 12, NULL},
                                 {"libcublas.so.11", 11, NULL},
                                 {"libcublas.so.10", 10, NULL},
                                 {NULL, 0, NULL}};
static const CudaLibrary wanted = {"cuBLAS", files, accept};

void cublas_preload(const Card *card) {
    Cublas unused;
    Error absence;
    (void)cuda_search(&wanted, card, &unused, &absence);
}

static bool check(Device *device, unsigned code, const char *what, Error *error) {
    static const VendorCodes codes = {"cuBLAS", NV_CUBLAS_STATUS_NOT_INITIALIZED,
                                      NV_CUBLAS_STATUS_ALLOC_FAILED, NV_CUBLAS_STATUS_ARCH_MISMATCH,
                                      NV_CUBLAS_STATUS_NOT_SUPPORTED};
    return code == NV_CUBLAS_STATUS_SUCCESS || vendor_fail_with(device, &codes, code, what, error);
}

static void cublas_close(Library *library) {
    Cublas *blas = library->state;
    if (blas->handle) {
        (void)blas->cublasDestroy_v2(blas->handle);
    }
    free(blas);
}

static bool cublas_open(Device *device, Library *library, Error *error) {
    const CudaDevice *state = cuda_of(device);
    char record[sizeof library->version];
    Cublas *blas = library->state = allocate(1, sizeof *blas, error);
    if (!blas) {
        return false;
    }
    if (!vendor_disarm(record, sizeof record, error) ||
        !cuda_search(&wanted, &state->card, blas, error) ||
        !check(device, blas->cublasCreate_v2(&blas->handle), "cublasCreate", error) ||
        !check(device, blas->cublasSetStream_v2(blas->handle, state->stream), "cublasSetStream",
               error)) {
        cublas_close(library);
        return false;
    }
    vendor_opened(device, library, wanted.title, blas->version, record);
    return true;
}

typedef struct {
    unsigned math, compute;
    int algorithm;
    const char *name;
} Mode;

// Tensor cores have to be asked for, and that would let fp32 drop to half too.
static Mode mode_before_11(const PrecisionInfo *precision) {
    const unsigned compute = precision->accumulator == FORMAT_FP16 ? NV_CUDA_R_16F : NV_CUDA_R_32F;
    return precision->needs_tensor_cores
               ? (Mode){NV_CUBLAS_TENSOR_OP_MATH, compute, NV_CUBLAS_GEMM_DEFAULT_TENSOR_OP,
                        "tensor-op"}
               : (Mode){NV_CUBLAS_DEFAULT_MATH, compute, NV_CUBLAS_GEMM_DEFAULT, "default"};
}

// Halves go to tensor cores by default, or to their slow imitation on a GTX 1650, and only the
// pedantic modes stop that. Those may cost speed, so they are kept for where they are needed.
static Mode mode_of(const Job *job) {
    const Cublas *blas = job->library;
    const PrecisionInfo *precision = &precisions[job->precision];
    if (blas->version.major < 11) {
        return mode_before_11(precision);
    }
    const bool half_sums = precision->accumulator == FORMAT_FP16;
    const unsigned flag = half_sums ? 0 : NV_CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    if (precision->input == FORMAT_FP16 && !precision->needs_tensor_cores &&
        cuda_of(job->device)->card.capability >= 70) {
        return (Mode){NV_CUBLAS_PEDANTIC_MATH | flag,
                      half_sums ? NV_CUBLAS_COMPUTE_16F_PEDANTIC : NV_CUBLAS_COMPUTE_32F_PEDANTIC,
                      NV_CUBLAS_GEMM_DEFAULT, "pedantic"};
    }
    return (Mode){NV_CUBLAS_DEFAULT_MATH | flag,
                  half_sums ? NV_CUBLAS_COMPUTE_16F : NV_CUBLAS_COMPUTE_32F, NV_CUBLAS_GEMM_DEFAULT,
                  "default"};
}

static unsigned operation(bool transposed) {
    return transposed ? NV_CUBLAS_OP_T : NV_CUBLAS_OP_N;
}

static unsigned multiply(const Cublas *blas, const Gemm *g, Mode mode) {
    // The scalars are of the type of the sums. A float's 1 would read as a half's 0.
    static const float floats[] = {1, 0};
    static const Half halves[] = {0x3c00, 0};
    const bool half_sums = precisions[g->precision].accumulator == FORMAT_FP16;
    const void *one = half_sums ? (const void *)&halves[0] : &floats[0];
    const void *zero = half_sums ? (const void *)&halves[1] : &floats[1];
    const unsigned type = g->a.format == FORMAT_FP16 ? NV_CUDA_R_16F : NV_CUDA_R_32F;
    if (g->batch == 1) {
        return blas->cublasGemmEx(
            blas->handle, operation(g->transpose_a), operation(g->transpose_b), (int)g->m,
            (int)g->n, (int)g->k, one, cuda_pointer(g->a.start), type, (int)g->a.column_stride,
            cuda_pointer(g->b.start), type, (int)g->b.column_stride, zero, cuda_pointer(g->c.start),
            type, (int)g->c.column_stride, mode.compute, mode.algorithm);
    }
    return blas->cublasGemmStridedBatchedEx(
        blas->handle, operation(g->transpose_a), operation(g->transpose_b), (int)g->m, (int)g->n,
        (int)g->k, one, cuda_pointer(g->a.start), type, (int)g->a.column_stride,
        (long long)g->a.batch_stride, cuda_pointer(g->b.start), type, (int)g->b.column_stride,
        (long long)g->b.batch_stride, zero, cuda_pointer(g->c.start), type, (int)g->c.column_stride,
        (long long)g->c.batch_stride, (int)g->batch, mode.compute, mode.algorithm);
}

// The mode belongs to the handle, on which the precisions take turns.
static bool run(Job *job, Error *error) {
    const Cublas *blas = job->library;
    const Mode mode = mode_of(job);
    const Gemm gemm = job_gemm(job);
    return check(job->device, blas->cublasSetMathMode(blas->handle, mode.math), "cublasSetMathMode",
                 error) &&
           check(job->device, multiply(blas, &gemm, mode), "cuBLAS's GEMM", error);
}

static bool plan(Job *job, Error *error) {
    static const Routine running = {.run = run};
    const GemmShape *shape = &job->shape.gemm;
    const size_t sizes[] = {shape->m, shape->n, shape->k, shape->batch};
    if (!vendor_check_sizes(wanted.title, sizes, COUNT_OF(sizes), error) ||
        !vendor_check_watchdog(job, error)) {
        return false;
    }
    Job trial = *job;
    trial.shape = rehearsal_shape(job, &cuda_of(job->device)->card,
                                  (Allowance){PROBE_SECONDS, rehearsal_room(job->device)});
    // A single product would go to another function.
    trial.shape.gemm.batch = max_size(trial.shape.gemm.batch, min_size(shape->batch, 2));
    char finding[64];
    const bool ok = rehearsal_begin(&trial, error) &&
                    arithmetic_probe(&trial, &running, finding, sizeof finding, error);
    rehearsal_end(&trial);
    if (ok) {
        text_format(job->algorithm, sizeof job->algorithm, "%s, %s math",
                    shape->batch == 1 ? "GemmEx" : "GemmStridedBatchedEx", mode_of(job).name);
        rehearsal_record(job, &trial.shape, finding);
    }
    return ok;
}

static const Routine gemm = {.plan = plan, .run = run};

const Implementation cublas_implementation = {.name = "cublas",
                                              .open = cublas_open,
                                              .close = cublas_close,
                                              .routines = {[WORKLOAD_GEMM] = &gemm}};
