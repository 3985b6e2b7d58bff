// GEMM by cuBLAS.
#include "backends/cuda/libraries/cublas_api.h"
#include "backends/cuda/libraries/probe.h"
#include "backends/cuda/libraries/vendor.h"
#include "backends/gpu/scratch_job.h"
#include "core/half.h"

#include <stdlib.h>

typedef struct {
    CUBLAS_FUNCTIONS(LIBRARY_POINTER)
    LibraryVersion version;
} Cublas;

static Cublas cublas;

#define SYMBOL(result, name, parameters) {#name, offsetof(Cublas, name), false},
static const LibrarySymbol symbols[] = {CUBLAS_FUNCTIONS(SYMBOL)};

static bool accept(const char *path, const CudaCard *card, void *functions, Error *error) {
    static const CudaReleaseOf releases[] = {
        {{13, 0, 0}, CUDA_RELEASE(13, 0)}, {{12, 8, 0}, CUDA_RELEASE(12, 9)},
        {{12, 0, 0}, CUDA_RELEASE(12, 0)}, {{11, 11, 0}, CUDA_RELEASE(11, 8)},
        {{11, 0, 0}, CUDA_RELEASE(11, 4)}, {{0, 0, 0}, CUDA_RELEASE(10, 2)}};
    Cublas *found = functions;
    return vendor_check_version(path, found->cublasGetProperty, releases, card, &found->version,
                                error);
}

static const CudaFile files[] = {{"libcublas.so.13", 13, NULL},
                                 {"libcublas.so.12", 12, NULL},
                                 {"libcublas.so.11", 11, NULL},
                                 {"libcublas.so.10", 10, NULL},
                                 {NULL, 0, NULL}};
static const CudaLibrary wanted = {"cuBLAS", files, symbols, COUNT_OF(symbols), accept, NULL};

void cublas_preload(const CudaCard *card) {
    Cublas unused;
    Error absence;
    (void)cuda_search(&wanted, card, &unused, &absence);
}

static bool check(Device *device, unsigned code, const char *what, Error *error) {
    static const VendorCodes codes = {"cuBLAS", NV_CUBLAS_STATUS_NOT_INITIALIZED,
                                      NV_CUBLAS_STATUS_ALLOC_FAILED, NV_CUBLAS_STATUS_ARCH_MISMATCH,
                                      NV_CUBLAS_STATUS_NOT_SUPPORTED};
    return vendor_check(device, &codes, code, what, error);
}

static void cublas_close(Library *library) {
    (void)cublas.cublasDestroy_v2(library->state);
}

static bool cublas_open(Device *device, Library *library, Error *error) {
    cublasHandle_t handle = NULL;
    if (!vendor_load(device, &wanted, &cublas, &cublas.version, library, error) ||
        !check(device, cublas.cublasCreate_v2(&handle), "cublasCreate", error)) {
        return false;
    }
    library->state = handle;
    if (!check(device, cublas.cublasSetStream_v2(handle, cuda_of(device)->stream),
               "cublasSetStream", error)) {
        cublas_close(library);
        return false;
    }
    cuda_count_context(device);
    return true;
}

// The scalars are of the accumulator's type. A float's 1 would read as a half's 0.
typedef struct {
    const void *one, *zero;
    unsigned type, compute, pedantic_compute, math_flag;
} CublasAccumulator;

static const CublasAccumulator in_fp32 = {&(const float){1},
                                          &(const float){0},
                                          NV_CUDA_R_32F,
                                          NV_CUBLAS_COMPUTE_32F,
                                          NV_CUBLAS_COMPUTE_32F_PEDANTIC,
                                          NV_CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION};
static const CublasAccumulator in_fp16 = {&(const Half){0x3c00},
                                          &(const Half){0},
                                          NV_CUDA_R_16F,
                                          NV_CUBLAS_COMPUTE_16F,
                                          NV_CUBLAS_COMPUTE_16F_PEDANTIC,
                                          0};

// From cuBLAS 11 on, halves go to tensor cores by default, or to their slow imitation on a
// GTX 1650. Only the pedantic modes stop that, and those may cost speed.
static const struct {
    const CublasAccumulator *accumulator; // NULL: we do not ask cuBLAS for this precision
    unsigned type;                        // of the matrices
    bool is_pedantic;                     // from Volta on
} types[PRECISION_COUNT] = {
    [PRECISION_FP32] = {&in_fp32, NV_CUDA_R_32F, false},
    [PRECISION_FP16_ACC32] = {&in_fp32, NV_CUDA_R_16F, true},
    [PRECISION_FP16] = {&in_fp16, NV_CUDA_R_16F, true},
    [PRECISION_TENSOR_ACC32] = {&in_fp32, NV_CUDA_R_16F, false},
    [PRECISION_TENSOR_ACC16] = {&in_fp16, NV_CUDA_R_16F, false},
};

typedef struct {
    unsigned math, compute;
    int algorithm;
    const char *name;
} CublasMode;

static CublasMode mode_of(const Job *job) {
    const CublasAccumulator *accumulator = types[job->precision].accumulator;
    // cuBLAS 10 has to be asked for tensor cores, and that would let fp32 drop to half too.
    if (cublas.version.major < 11) {
        return precisions[job->precision].needs_tensor_cores
                   ? (CublasMode){NV_CUBLAS_TENSOR_OP_MATH, accumulator->type,
                                  NV_CUBLAS_GEMM_DEFAULT_TENSOR_OP, "tensor-op"}
                   : (CublasMode){NV_CUBLAS_DEFAULT_MATH, accumulator->type, NV_CUBLAS_GEMM_DEFAULT,
                                  "default"};
    }
    return types[job->precision].is_pedantic && cuda_of(job->device)->card.capability >= 70
               ? (CublasMode){NV_CUBLAS_PEDANTIC_MATH | accumulator->math_flag,
                              accumulator->pedantic_compute, NV_CUBLAS_GEMM_DEFAULT, "pedantic"}
               : (CublasMode){NV_CUBLAS_DEFAULT_MATH | accumulator->math_flag, accumulator->compute,
                              NV_CUBLAS_GEMM_DEFAULT, "default"};
}

// As in PyTorch's CUDABlas.cpp. By default, the parts of a split sum may be added in half.
static CublasMode framework_mode(const Job *job) {
    if (job->precision == PRECISION_FP32) {
        return mode_of(job);
    }
    return cublas.version.major < 11 ? (CublasMode){NV_CUBLAS_TENSOR_OP_MATH, in_fp32.type,
                                                    NV_CUBLAS_GEMM_DEFAULT_TENSOR_OP, "tensor-op"}
                                     : (CublasMode){NV_CUBLAS_DEFAULT_MATH, in_fp32.compute,
                                                    NV_CUBLAS_GEMM_DEFAULT_TENSOR_OP, "default"};
}

static unsigned operation(bool transposed) {
    return transposed ? NV_CUBLAS_OP_T : NV_CUBLAS_OP_N;
}

#define PRODUCT(g)                                                                                 \
    operation((g)->transpose_a), operation((g)->transpose_b), (int)(g)->m, (int)(g)->n, (int)(g)->k
#define SINGLE(matrix, type) cuda_pointer((matrix).start), type, (int)(matrix).column_stride
#define BATCH(matrix, type) SINGLE(matrix, type), (long long)(matrix).batch_stride

static unsigned multiply(cublasHandle_t handle, const Gemm *g, CublasMode mode) {
    const CublasAccumulator *accumulator = types[g->precision].accumulator;
    const unsigned type = types[g->precision].type;
    if (g->batch == 1) {
        return cublas.cublasGemmEx(handle, PRODUCT(g), accumulator->one, SINGLE(g->a, type),
                                   SINGLE(g->b, type), accumulator->zero, SINGLE(g->c, type),
                                   mode.compute, mode.algorithm);
    }
    return cublas.cublasGemmStridedBatchedEx(
        handle, PRODUCT(g), accumulator->one, BATCH(g->a, type), BATCH(g->b, type),
        accumulator->zero, BATCH(g->c, type), (int)g->batch, mode.compute, mode.algorithm);
}

// The mode belongs to the handle, which the precisions share.
static bool run(Job *job, Error *error) {
    const CublasMode mode = *(const CublasMode *)job->state;
    const Gemm gemm = job_gemm(job);
    return check(job->device, cublas.cublasSetMathMode(job->library, mode.math),
                 "cublasSetMathMode", error) &&
           check(job->device, multiply(job->library, &gemm, mode), "cuBLAS's GEMM", error);
}

static void release(Job *job) {
    free(job->state);
    job->state = NULL;
}

static bool plan_mode(Job *job, CublasMode mode, ProbeFunction *probe, double slowdown,
                      Error *error) {
    const GemmShape *shape = &job->shape.gemm;
    const size_t sizes[] = {shape->m, shape->n, shape->k, shape->batch};
    if (!vendor_check_sizes(wanted.title, sizes, COUNT_OF(sizes), error) ||
        !vendor_check_watchdog(job, slowdown, error)) {
        return false;
    }
    Job trial = *job;
    trial.state = &mode;
    trial.shape = probe_shape(job, &cuda_of(job->device)->card, PROBE_SECONDS / slowdown,
                              probe_free_bytes(job->device));
    // A single product would go to another function.
    trial.shape.gemm.batch = max_size(trial.shape.gemm.batch, min_size(shape->batch, 2));
    const char *finding = NULL;
    const bool confirmed = probe(&trial, &(Routine){.run = run}, &finding, error);
    scratch_job_free(&trial);
    job->state = confirmed ? allocate(1, sizeof mode, error) : NULL;
    if (!job->state) {
        return false;
    }
    *(CublasMode *)job->state = mode;
    text_format(job->algorithm, sizeof job->algorithm, "%s, %s math",
                shape->batch == 1 ? "GemmEx" : "GemmStridedBatchedEx", mode.name);
    probe_record(job, &trial.shape, finding);
    return true;
}

static bool plan(Job *job, Error *error) {
    if (!types[job->precision].accumulator) {
        return refuse_library_precision("cuBLAS", job->precision, error);
    }
    const bool is_vector = job->shape.gemm.m == 1 || job->shape.gemm.n == 1;
    if (plan_mode(job, mode_of(job), probe_arithmetic, 1, error)) {
        if (!is_vector) {
            vendor_note_fallback(job, wanted.title);
        }
        return true;
    }
    const PrecisionInfo *precision = &precisions[job->precision];
    if (is_vector && error->code == REASON_OTHER_ARITHMETIC &&
        (precision->needs_tensor_cores || precision->accumulator == FORMAT_FP16)) {
        error_set_reason(error, REASON_OTHER_ARITHMETIC,
                         "as expected, cuBLAS multiplies a half matrix and a vector only in "
                         "fp16-acc32");
    }
    return false;
}

static bool plan_as_framework(Job *job, Error *error) {
    if (!framework_check_precision(job->precision, error)) {
        return false;
    }
    CublasMode mode = framework_mode(job);
    if (plan_mode(job, mode, probe_as_framework, framework_slowdown(job), error)) {
        return true;
    }
    if (error->code != REASON_OTHER_ARITHMETIC || job->precision == PRECISION_FP32 ||
        cublas.version.major < 11) {
        return false;
    }
    // No precision of ours adds parts in half. PyTorch has a switch against that, which this is.
    mode.math |= in_fp32.math_flag;
    mode.name = "no half reduction, default";
    return plan_mode(job, mode, probe_as_framework, framework_slowdown(job), error);
}

static const Routine gemm = {.plan = plan, .run = run, .release = release};
static const Routine framework_gemm = {.plan = plan_as_framework, .run = run, .release = release};

const Implementation cublas_implementation = {"cublas", .open = cublas_open, .close = cublas_close,
                                              .routines = {[WORKLOAD_GEMM] = &gemm}};

const Implementation cublas_framework_implementation = {
    "cublas-framework", .open = cublas_open, .close = cublas_close,
    .routines = {[WORKLOAD_GEMM] = &framework_gemm}, .skips_energy = true};
