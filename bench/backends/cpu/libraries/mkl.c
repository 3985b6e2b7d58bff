// Intel's MKL: sgemm, its batched form and sgeqrf, in fp32.
#include "backends/cpu/cpu.h"
#include "backends/cpu/libraries/blas.h"
#include "backends/cpu/libraries/mkl_api.h"
#include "backends/cpu/libraries/vendor.h"
#include "support/text.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Blas common;
    MKL_FUNCTIONS(LIBRARY_POINTER)
    MKL_OPTIONAL_FUNCTIONS(LIBRARY_POINTER)
} Mkl;

#define REQUIRED(result, name, parameters) {#name, offsetof(Mkl, name), false},
#define OPTIONAL(result, name, parameters) {#name, offsetof(Mkl, name), true},
static const LibrarySymbol symbols[] = {MKL_FUNCTIONS(REQUIRED) MKL_OPTIONAL_FUNCTIONS(OPTIONAL)};

// MKL maps its parts at the first call, and exits if it cannot.
static const size_t CODE_BYTES = 320 * MIB;
static const size_t BUFFER_BYTES = 32 * MIB;

// These could lower sgemm's precision, or give a routine other threads than MKL reports.
static bool clear_environment(Error *error) {
    static const char *const variables[] = {"MKL_BLAS_COMPUTE_MODE", "MKL_DOMAIN_NUM_THREADS",
                                            "OMP_THREAD_LIMIT", "OMP_DYNAMIC",
                                            "OMP_MAX_ACTIVE_LEVELS"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (unsetenv(variables[i]) != 0) {
            return fail(error, "cannot unset %s", variables[i]);
        }
    }
    return true;
}

static const char *const files[] = {"libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so.1",
                                    "libmkl_rt.so", NULL};

static bool load(Mkl *mkl, Error *error) {
    void *handle = NULL;
    if (!clear_environment(error) || !library_open(files, &handle, error) ||
        !vendor_check_room("MKL", 1, CODE_BYTES, error) ||
        !blas_bind(handle, "MKL", &mkl->common, error) ||
        !library_bind(handle, symbols, COUNT_OF(symbols), mkl, error)) {
        return false;
    }
    return mkl->MKL_Set_Interface_Layer(MKL_32_BIT_INTEGERS) == MKL_32_BIT_INTEGERS ||
           fail_as(error, STATUS_UNSUPPORTED, "this MKL cannot be set to 32-bit integers");
}

static bool start_threads(const Mkl *mkl, const Device *device, Error *error) {
    if (!vendor_check_room("MKL", device->threads, BUFFER_BYTES + CODE_BYTES / device->threads,
                           error)) {
        return false;
    }
    mkl->MKL_Set_Dynamic(false); // or else it would stop at one thread for each core
    mkl->MKL_Set_Num_Threads((int)device->threads);
    const size_t for_blas = (size_t)mkl->MKL_Domain_Get_Max_Threads(MKL_FOR_BLAS);
    const size_t for_lapack = (size_t)mkl->MKL_Domain_Get_Max_Threads(MKL_FOR_LAPACK);
    return vendor_check_threads("MKL", device, for_blas, error) &&
           vendor_check_threads("MKL", device, for_lapack, error) &&
           blas_warm_up(&mkl->common, device->threads, error);
}

// MKL loads one file of kernels for the processor, such as libmkl_avx2. On AMD's, that is the only
// sign of its choice.
static int note_kernels(struct dl_phdr_info *file, size_t size, void *context) {
    (void)size;
    static const char *const kinds[] = {"libmkl_def.", "libmkl_mc", "libmkl_avx"};
    Blas *blas = context;
    const char *slash = strrchr(file->dlpi_name, '/');
    const char *name = slash ? slash + 1 : file->dlpi_name;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strncmp(name, kinds[i], strlen(kinds[i])) == 0) {
            text_format(blas->kernels, sizeof blas->kernels, "%.*s", (int)strcspn(name, "."), name);
            return 1;
        }
    }
    return 0;
}

static bool mkl_open(Device *device, Library *library, Error *error) {
    Mkl *mkl = allocate(1, sizeof *mkl, error);
    if (!mkl || !load(mkl, error) || !start_threads(mkl, device, error)) {
        free(mkl);
        return false;
    }
    library->state = mkl;
    if (dl_iterate_phdr(note_kernels, &mkl->common) == 0) {
        text_copy(mkl->common.kernels, sizeof mkl->common.kernels, "unknown");
    }
    MklVersion version = {0};
    mkl->MKL_Get_Version(&version);
    text_format(library->version, sizeof library->version, "MKL %d.%d build %s for %s",
                version.MajorVersion, version.UpdateVersion, version.Build, version.Processor);
    return true;
}

static void mkl_close(Library *library) {
    free(library->state);
}

// The batched call finds each matrix by 32-bit offsets.
static bool is_one_batched_call(const Mkl *mkl, const Gemm *gemm) {
    const size_t stride =
        max_size(gemm->a.batch_stride, max_size(gemm->b.batch_stride, gemm->c.batch_stride));
    return gemm->batch > 1 && mkl->cblas_sgemm_batch_strided && stride <= INT_MAX / gemm->batch;
}

static bool plan_gemm(Job *job, Error *error) {
    if (job->precision != PRECISION_FP32) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "what MKL's hgemm sums in and how it rounds depend on the processor");
    }
    const Gemm gemm = job_gemm(job);
    if (!is_one_batched_call(job->library, &gemm)) {
        return blas_plan_gemm(job, error);
    }
    blas_name_algorithm(job, "sgemm_batch_strided");
    return true;
}

static bool run_gemm(Job *job, Error *error) {
    const Mkl *mkl = job->library;
    const Gemm gemm = job_gemm(job);
    if (!is_one_batched_call(mkl, &gemm)) {
        return blas_run_gemm(job, error);
    }
    mkl->cblas_sgemm_batch_strided(
        BLAS_COLUMN_MAJOR, blas_operation(gemm.transpose_a), blas_operation(gemm.transpose_b),
        (int)gemm.m, (int)gemm.n, (int)gemm.k, 1, cpu_pointer(gemm.a.start),
        (int)gemm.a.column_stride, (int)gemm.a.batch_stride, cpu_pointer(gemm.b.start),
        (int)gemm.b.column_stride, (int)gemm.b.batch_stride, 0, cpu_pointer(gemm.c.start),
        (int)gemm.c.column_stride, (int)gemm.c.batch_stride, (int)gemm.batch);
    return true;
}

static const Routine gemm_routine = {.plan = plan_gemm, .run = run_gemm};

const Implementation mkl_implementation = {
    .name = "mkl",
    .files = files,
    .open = mkl_open,
    .close = mkl_close,
    .routines = {[WORKLOAD_GEMM] = &gemm_routine, [WORKLOAD_QR] = &blas_qr},
};
