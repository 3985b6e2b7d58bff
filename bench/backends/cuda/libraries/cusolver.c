// QR by cuSOLVER's geqrf, which has no half version.
#include "backends/cuda/libraries/cusolver_api.h"
#include "backends/cuda/libraries/vendor.h"
#include "backends/cuda/search.h"

#include <stdlib.h>

enum {
    SCRATCH,
    INFO
};

typedef struct {
    CUSOLVER_FUNCTIONS(LIBRARY_POINTER)
    Version version;
    cusolverDnHandle_t handle;
} Cusolver;

#define SYMBOL(result, name, parameters) {#name, offsetof(Cusolver, name), false},
static const LibrarySymbol symbols[] = {CUSOLVER_FUNCTIONS(SYMBOL)};

static bool accept(void *handle, const Card *card, void *context, Error *error) {
    static const Vintage vintages[] = {
        {{12, 0, 0}, CUDA_RELEASE(13, 0)}, {{11, 7, 2}, CUDA_RELEASE(12, 9)},
        {{11, 4, 2}, CUDA_RELEASE(12, 0)}, {{11, 4, 1}, CUDA_RELEASE(11, 8)},
        {{10, 4, 0}, CUDA_RELEASE(11, 4)}, {{0, 0, 0}, CUDA_RELEASE(10, 2)}};
    Cusolver *solver = context;
    return vendor_bind(handle, symbols, COUNT_OF(symbols), solver, error) &&
           vendor_check_version(solver->cusolverGetProperty, vintages, card, &solver->version,
                                error);
}

static const CudaFile files[] = {{"libcusolver.so.12", 13, NULL},
                                 {"libcusolver.so.11", 0, NULL},
                                 {"libcusolver.so.10", 0, NULL},
                                 {NULL, 0, NULL}};
static const CudaLibrary wanted = {"cuSOLVER", files, accept};

static bool check(Device *device, unsigned code, const char *what, Error *error) {
    static const VendorCodes codes = {
        "cuSOLVER", NV_CUSOLVER_STATUS_NOT_INITIALIZED, NV_CUSOLVER_STATUS_ALLOC_FAILED,
        NV_CUSOLVER_STATUS_ARCH_MISMATCH, NV_CUSOLVER_STATUS_NOT_SUPPORTED};
    return code == NV_CUSOLVER_STATUS_SUCCESS ||
           vendor_fail_with(device, &codes, code, what, error);
}

static void cusolver_close(Library *library) {
    Cusolver *solver = library->state;
    if (solver->handle) {
        (void)solver->cusolverDnDestroy(solver->handle);
    }
    free(solver);
}

static bool cusolver_open(Device *device, Library *library, Error *error) {
    const CudaDevice *state = cuda_of(device);
    char record[sizeof library->version];
    Cusolver *solver = library->state = allocate(1, sizeof *solver, error);
    if (!solver) {
        return false;
    }
    if (!vendor_disarm(record, sizeof record, error) ||
        !cuda_search(&wanted, &state->card, solver, error) ||
        !check(device, solver->cusolverDnCreate(&solver->handle), "cusolverDnCreate", error) ||
        !check(device, solver->cusolverDnSetStream(solver->handle, state->stream),
               "cusolverDnSetStream", error)) {
        cusolver_close(library);
        return false;
    }
    vendor_opened(device, library, wanted.title, solver->version, record);
    return true;
}

static bool plan(Job *job, Error *error) {
    const Cusolver *solver = job->library;
    const QrShape *shape = &job->shape.qr;
    const size_t size = shape->m * shape->n;
    int elements = 0;
    if (job->precision != PRECISION_FP32) {
        return fail_as(error, STATUS_UNSUPPORTED, "cuSOLVER has no QR in half");
    }
    if (!vendor_check_sizes(wanted.title, &size, 1, error) ||
        !check(job->device,
               solver->cusolverDnSgeqrf_bufferSize(solver->handle, (int)shape->m, (int)shape->n,
                                                   NULL, (int)shape->m, &elements),
               "cusolverDnSgeqrf_bufferSize", error)) {
        return false;
    }
    if (elements < 0) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "the workspace is beyond cuSOLVER's 32-bit sizes");
    }
    job->workspace_bytes[SCRATCH] = max_size((size_t)elements, 1) * sizeof(float);
    job->workspace_bytes[INFO] = sizeof(int);
    text_copy(job->algorithm, sizeof job->algorithm, "Sgeqrf");
    return true;
}

static bool run(Job *job, Error *error) {
    const Cusolver *solver = job->library;
    const int m = (int)job->shape.qr.m;
    const unsigned code = solver->cusolverDnSgeqrf(
        solver->handle, m, (int)job->shape.qr.n, cuda_pointer(job->outputs[0]), m,
        cuda_pointer(job->outputs[1]), cuda_pointer(job->workspaces[SCRATCH]),
        (int)(job->workspace_bytes[SCRATCH] / sizeof(float)), cuda_pointer(job->workspaces[INFO]));
    return check(job->device, code, "cusolverDnSgeqrf", error);
}

static bool collect(Job *job, Error *error) {
    int info = 0;
    return cuda_read(job->device, &info, job->workspaces[INFO], sizeof info, error) &&
           (info == 0 || fail(error, "cusolverDnSgeqrf left info = %d", info));
}

static const Routine qr = {.plan = plan, .run = run, .collect = collect};

const Implementation cusolver_implementation = {.name = "cusolver",
                                                .open = cusolver_open,
                                                .close = cusolver_close,
                                                .routines = {[WORKLOAD_QR] = &qr}};
