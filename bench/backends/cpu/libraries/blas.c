#include "backends/cpu/libraries/blas.h"

#include "backends/cpu/cpu.h"
#include "support/text.h"

#include <limits.h>
#include <stdlib.h>

#define REQUIRED(result, name, parameters) {#name, offsetof(Blas, name), false},
#define OPTIONAL(result, name, parameters) {#name, offsetof(Blas, name), true},
static const LibrarySymbol symbols[] = {BLAS_FUNCTIONS(REQUIRED) LAPACK_FUNCTIONS(OPTIONAL)};

bool blas_bind(void *handle, const char *name, Blas *blas, Error *error) {
    blas->name = name;
    return library_bind(handle, symbols, COUNT_OF(symbols), blas, error);
}

bool blas_warm_up(const Blas *blas, size_t threads, Error *error) {
    const int side = 128;
    const int rows = side * (int)threads;
    const size_t count = (size_t)rows * side;
    float *zeros = allocate(2 * count, sizeof *zeros, error);
    if (!zeros) {
        return false;
    }
    blas->cblas_sgemm(BLAS_COLUMN_MAJOR, BLAS_AS_IS, BLAS_AS_IS, rows, side, side, 1, zeros, rows,
                      zeros, side, 0, zeros + count, rows);
    free(zeros);
    return true;
}

static bool check_fp32(const Job *job, Error *error) {
    const Blas *blas = job->library;
    return job->precision == PRECISION_FP32 ||
           fail_as(error, STATUS_UNSUPPORTED, "%s has no routine with fp16 results for this",
                   blas->name);
}

static bool check_size(const Job *job, size_t size, Error *error) {
    const Blas *blas = job->library;
    return size <= INT_MAX || fail_as(error, STATUS_UNSUPPORTED,
                                      "%zu is beyond %s's 32-bit integers", size, blas->name);
}

void blas_name_algorithm(Job *job, const char *routine) {
    const Blas *blas = job->library;
    text_format(job->algorithm, sizeof job->algorithm, "%s, %s kernels", routine, blas->kernels);
}

bool blas_plan_gemm(Job *job, Error *error) {
    const GemmShape *shape = &job->shape.gemm;
    if (!check_fp32(job, error) ||
        !check_size(job, max_size(shape->m, max_size(shape->n, shape->k)), error)) {
        return false;
    }
    blas_name_algorithm(job, shape->batch > 1 ? "sgemm in a loop" : "sgemm");
    return true;
}

bool blas_run_gemm(Job *job, Error *error) {
    (void)error;
    const Blas *blas = job->library;
    const Gemm gemm = job_gemm(job);
    const float *a = cpu_pointer(gemm.a.start);
    const float *b = cpu_pointer(gemm.b.start);
    float *c = cpu_pointer(gemm.c.start);
    for (size_t i = 0; i < gemm.batch; i++) {
        blas->cblas_sgemm(BLAS_COLUMN_MAJOR, blas_operation(gemm.transpose_a),
                          blas_operation(gemm.transpose_b), (int)gemm.m, (int)gemm.n, (int)gemm.k,
                          1, a + i * gemm.a.batch_stride, (int)gemm.a.column_stride,
                          b + i * gemm.b.batch_stride, (int)gemm.b.column_stride, 0,
                          c + i * gemm.c.batch_stride, (int)gemm.c.column_stride);
    }
    return true;
}

static bool call_sgeqrf(const Job *job, float *matrix, float *tau, float *work, int work_size,
                        Error *error) {
    const Blas *blas = job->library;
    const int m = (int)job->shape.qr.m;
    const int n = (int)job->shape.qr.n;
    int info = 0;
    blas->sgeqrf_(&m, &n, matrix, &m, tau, work, &work_size, &info);
    return info == 0 || fail(error, "sgeqrf refused its argument number %d", -info);
}

static bool plan_qr(Job *job, Error *error) {
    const Blas *blas = job->library;
    const QrShape *shape = &job->shape.qr;
    // LAPACK counts its workspace, a block's width for each column, in 32 bits too.
    const size_t widest_block = 64;
    if (!check_fp32(job, error) || !check_size(job, max_size(shape->m, shape->n), error) ||
        !check_size(job, shape->n * widest_block, error)) {
        return false;
    }
    if (!blas->sgeqrf_) {
        return fail_as(error, STATUS_UNSUPPORTED, "this %s was built without LAPACK", blas->name);
    }
    const int ask_for_size = -1;
    float unused = 0;
    float best_size = 0;
    if (!call_sgeqrf(job, &unused, &unused, &best_size, ask_for_size, error)) {
        return false;
    }
    job->workspace_bytes[0] = (size_t)best_size * sizeof(float);
    blas_name_algorithm(job, "sgeqrf");
    return true;
}

static bool run_qr(Job *job, Error *error) {
    return call_sgeqrf(job, cpu_pointer(job->outputs[0]), cpu_pointer(job->outputs[1]),
                       cpu_pointer(job->workspaces[0]),
                       (int)(job->workspace_bytes[0] / sizeof(float)), error);
}

const Routine blas_qr = {.plan = plan_qr, .run = run_qr};
