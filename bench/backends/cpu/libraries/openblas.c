// OpenBLAS: sgemm and sgeqrf, in fp32.
#include "backends/cpu/libraries/blas.h"
#include "backends/cpu/libraries/openblas_api.h"
#include "backends/cpu/libraries/vendor.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Blas common;
    OPENBLAS_FUNCTIONS(LIBRARY_POINTER)
} Openblas;

#define REQUIRED(result, name, parameters) {#name, offsetof(Openblas, name), false},
static const LibrarySymbol symbols[] = {OPENBLAS_FUNCTIONS(REQUIRED)};

// Each thread maps a packing buffer: 128 MiB on x86-64, and less elsewhere. The rest is slack.
static const size_t BUFFER_BYTES = 136 * MIB;
static const size_t CODE_BYTES = 64 * MIB;

static const char *const files[] = {"libopenblas.so.0", "libopenblas.so", NULL};

static bool load(Openblas *blas, Error *error) {
    // Or else loading would start a thread for each processor, before we know that they fit.
    if (setenv("OPENBLAS_NUM_THREADS", "1", 1) != 0) {
        return fail_as(error, STATUS_OUT_OF_MEMORY, "cannot set OPENBLAS_NUM_THREADS");
    }
    void *handle = NULL;
    // Newer releases map the first buffer as they load.
    if (!vendor_check_room("OpenBLAS", 1, CODE_BYTES + BUFFER_BYTES, error) ||
        !library_open(files, &handle, error) ||
        !blas_bind(handle, "OpenBLAS", &blas->common, error) ||
        !library_bind(handle, symbols, COUNT_OF(symbols), blas, error)) {
        return false;
    }
    if (strstr(blas->openblas_get_config(), "USE64BITINT")) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "this OpenBLAS has 64-bit integers; the usual 32-bit build is needed");
    }
    return true;
}

// The buffers are mapped now, while there is room.
static bool start_threads(const Openblas *blas, const Device *device, Error *error) {
    if (!vendor_check_room("OpenBLAS", device->threads, BUFFER_BYTES, error)) {
        return false;
    }
    blas->openblas_set_num_threads((int)device->threads);
    const size_t in_force = (size_t)blas->openblas_get_num_threads();
    return vendor_check_threads("OpenBLAS", device, in_force, error) &&
           blas_warm_up(&blas->common, in_force, error);
}

static bool openblas_open(Device *device, Library *library, Error *error) {
    Openblas *blas = allocate(1, sizeof *blas, error);
    if (!blas || !load(blas, error) || !start_threads(blas, device, error)) {
        free(blas);
        return false;
    }
    library->state = blas;
    text_copy(blas->common.kernels, sizeof blas->common.kernels, blas->openblas_get_corename());
    text_copy(library->version, sizeof library->version, blas->openblas_get_config());
    return true;
}

static void openblas_close(Library *library) {
    free(library->state);
}

// Up to 0.3.34, the batched calls refuse column-major operands or crash on small ones
// (OpenMathLib/OpenBLAS#5979 and #5980).
static const Routine gemm_routine = {.plan = blas_plan_gemm, .run = blas_run_gemm};

const Implementation openblas_implementation = {
    .name = "openblas",
    .files = files,
    .open = openblas_open,
    .close = openblas_close,
    .routines = {[WORKLOAD_GEMM] = &gemm_routine, [WORKLOAD_QR] = &blas_qr},
};
