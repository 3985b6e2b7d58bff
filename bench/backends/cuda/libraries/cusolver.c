// QR by cuSOLVER's geqrf, which we run in fp32 only: it has no narrower format.
#include "backends/cuda/libraries/cusolver_api.h"
#include "backends/cuda/libraries/vendor.h"

enum {
    SCRATCH,
    INFO
};

typedef struct {
    CUSOLVER_FUNCTIONS(LIBRARY_POINTER)
    LibraryVersion version;
} Cusolver;

static Cusolver cusolver;

#define SYMBOL(result, name, parameters) {#name, offsetof(Cusolver, name), false},
static const LibrarySymbol symbols[] = {CUSOLVER_FUNCTIONS(SYMBOL)};

static bool accept(const char *path, const CudaCard *card, void *functions, Error *error) {
    static const CudaReleaseOf releases[] = {
        {{12, 0, 0}, CUDA_RELEASE(13, 0)}, {{11, 7, 2}, CUDA_RELEASE(12, 9)},
        {{11, 4, 2}, CUDA_RELEASE(12, 0)}, {{11, 4, 1}, CUDA_RELEASE(11, 8)},
        {{10, 4, 0}, CUDA_RELEASE(11, 4)}, {{0, 0, 0}, CUDA_RELEASE(10, 2)}};
    Cusolver *found = functions;
    return vendor_check_version(path, found->cusolverGetProperty, releases, card, &found->version,
                                error);
}

static const CudaFile files[] = {{"libcusolver.so.12", 13, NULL},
                                 {"libcusolver.so.11", 0, NULL},
                                 {"libcusolver.so.10", 0, NULL},
                                 {NULL, 0, NULL}};
static const CudaLibrary wanted = {"cuSOLVER", files, symbols, COUNT_OF(symbols), accept, NULL};

static bool check(Device *device, unsigned code, const char *what, Error *error) {
    static const VendorCodes codes = {
        "cuSOLVER", NV_CUSOLVER_STATUS_NOT_INITIALIZED, NV_CUSOLVER_STATUS_ALLOC_FAILED,
        NV_CUSOLVER_STATUS_ARCH_MISMATCH, NV_CUSOLVER_STATUS_NOT_SUPPORTED};
    return vendor_check(device, &codes, code, what, error);
}

static void cusolver_close(Library *library) {
    (void)cusolver.cusolverDnDestroy(library->state);
}

static bool cusolver_open(Device *device, Library *library, Error *error) {
    cusolverDnHandle_t handle = NULL;
    if (!vendor_load(device, &wanted, &cusolver, &cusolver.version, library, error) ||
        !check(device, cusolver.cusolverDnCreate(&handle), "cusolverDnCreate", error)) {
        return false;
    }
    library->state = handle;
    if (!check(device, cusolver.cusolverDnSetStream(handle, cuda_of(device)->stream),
               "cusolverDnSetStream", error)) {
        cusolver_close(library);
        return false;
    }
    cuda_count_context(device);
    return true;
}

static bool plan(Job *job, Error *error) {
    const QrShape *shape = &job->shape.qr;
    const size_t size = shape->m * shape->n;
    int elements = 0;
    if (job->precision != PRECISION_FP32) {
        return fail_because(error, REASON_NO_PRECISION, "cuSOLVER has no QR in %s",
                            precisions[job->precision].name);
    }
    if (!vendor_check_sizes(wanted.title, &size, 1, error) ||
        !check(job->device,
               cusolver.cusolverDnSgeqrf_bufferSize(job->library, (int)shape->m, (int)shape->n,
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
    const int m = (int)job->shape.qr.m;
    const unsigned code = cusolver.cusolverDnSgeqrf(
        job->library, m, (int)job->shape.qr.n, cuda_pointer(job->outputs[0]), m,
        cuda_pointer(job->outputs[1]), cuda_pointer(job->workspaces[SCRATCH]),
        (int)(job->workspace_bytes[SCRATCH] / sizeof(float)), cuda_pointer(job->workspaces[INFO]));
    return check(job->device, code, "cusolverDnSgeqrf", error);
}

static bool collect(Job *job, Error *error) {
    int info = 0;
    if (!cuda_read(job->device, &info, job->workspaces[INFO], sizeof info, error)) {
        return false;
    }
    return info == 0 || fail(error, "cusolverDnSgeqrf left info = %d", info);
}

static const Routine qr = {.plan = plan, .run = run, .collect = collect};

const Implementation cusolver_implementation = {
    "cusolver", .open = cusolver_open, .close = cusolver_close, .routines = {[WORKLOAD_QR] = &qr}};
