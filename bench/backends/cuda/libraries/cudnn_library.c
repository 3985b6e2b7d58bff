#include "backends/cuda/libraries/cudnn_library.h"

#include "backends/cuda/search.h"

#include <stdlib.h>
#include <string.h>

#define SYMBOL(result, name, parameters) {#name, offsetof(Cudnn, name), false},
static const LibrarySymbol symbols[] = {CUDNN_FUNCTIONS(SYMBOL)};

// 8.9.7 is 8907, and 9.10.2 is 91002.
static Version version_of(size_t number) {
    const size_t scale = number < 90000 ? 1000 : 10000;
    return (Version){(int)(number / scale), (int)(number % scale / 100), (int)(number % 100)};
}

static bool accept(void *handle, const Card *card, void *context, Error *error) {
    Cudnn *dnn = context;
    if (!vendor_bind(handle, symbols, COUNT_OF(symbols), dnn, error)) {
        return false;
    }
    const Version version = dnn->version = version_of(dnn->cudnnGetVersion());
    if (card->capability < 75 && version.major == 9 && version.minor > 10) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "is cuDNN 9.%d, and 9.10 was the last with code for sm_%d", version.minor,
                       card->capability);
    }
    return card_takes_release(card, (int)dnn->cudnnGetCudartVersion(), error);
}

// From version 8 on the file is a shell, which aborts if it cannot open its parts. Those with a
// wildcard cost only some algorithms.
static const char *const parts_of_9[] = {"libcudnn_graph.so.9",      "libcudnn_ops.so.9",
                                         "libcudnn_cnn.so.9",        "libcudnn_engines_*.so.9",
                                         "libcudnn_heuristic*.so.9", NULL};
static const char *const parts_of_8[] = {"libcudnn_ops_infer.so.8", "libcudnn_cnn_infer.so.8",
                                         NULL};
static const CudaFile files[] = {{"libcudnn.so.9", 0, parts_of_9},
                                 {"libcudnn.so.8", 0, parts_of_8},
                                 {"libcudnn.so.7", 0, NULL},
                                 {NULL, 0, NULL}};
static const CudaLibrary wanted = {"cuDNN", files, accept};

bool cudnn_blames_installation(const char *text) {
    return strstr(text, "_INCOMPATIBLE_CUDA") || strstr(text, "_RUNTIME_PREREQUISITE_MISSING") ||
           strstr(text, "_SUBLIBRARY_");
}

bool cudnn_check(Device *device, const Cudnn *dnn, unsigned status, const char *what,
                 Error *error) {
    if (status == NV_CUDNN_STATUS_SUCCESS) {
        return true;
    }
    const char *name = dnn->cudnnGetErrorString(status);
    name = name ? name : "an unknown status";
    // Version 9 files most of these under NOT_SUPPORTED.
    if (cudnn_blames_installation(name)) {
        return fail(error, "%s: %s: cuDNN lacks a part, or does not suit this CUDA or driver", what,
                    name);
    }
    if (strstr(name, "NOT_SUPPORTED") || strstr(name, "ARCH_MISMATCH")) {
        return vendor_fail(device, STATUS_UNSUPPORTED, what, name, error);
    }
    return vendor_fail(device, strstr(name, "ALLOC") ? STATUS_OUT_OF_MEMORY : STATUS_ERROR, what,
                       name, error);
}

static void cudnn_close(Library *library) {
    Cudnn *dnn = library->state;
    if (dnn->handle) {
        (void)dnn->cudnnDestroy(dnn->handle);
    }
    free(dnn);
}

static bool cudnn_open(Device *device, Library *library, Error *error) {
    const CudaDevice *state = cuda_of(device);
    char record[sizeof library->version];
    if (!vendor_disarm(record, sizeof record, error)) {
        return false;
    }
    cublas_preload(&state->card); // cuDNN is often installed in a folder of its own
    Cudnn *dnn = library->state = allocate(1, sizeof *dnn, error);
    if (!dnn) {
        return false;
    }
    if (!cuda_search(&wanted, &state->card, dnn, error) ||
        !cudnn_check(device, dnn, dnn->cudnnCreate(&dnn->handle), "cudnnCreate", error) ||
        !cudnn_check(device, dnn, dnn->cudnnSetStream(dnn->handle, state->stream), "cudnnSetStream",
                     error)) {
        cudnn_close(library);
        return false;
    }
    vendor_opened(device, library, wanted.title, dnn->version, record);
    return true;
}

const Routine cudnn_routine = {cudnn_plan, cudnn_prepare, cudnn_run, cudnn_collect, cudnn_release};

const Implementation cudnn_implementation = {.name = "cudnn",
                                             .open = cudnn_open,
                                             .close = cudnn_close,
                                             .routines = {[WORKLOAD_CONV] = &cudnn_routine}};
