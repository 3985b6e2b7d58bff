#include "backends/cuda/builtin/nvrtc.h"

#include "backends/cuda/search.h"
#include "backends/gpu/cache.h"

#include <stdlib.h>

// The kernels ask for their fused multiply-adds by name, so that every release rounds alike.
#define FIXED_OPTIONS "--std=c++11", "--fmad=false"

enum {
    MOST_ARCHITECTURES = 256,
    TURING = 75 // every release that we open knows it
};

#define REQUIRED(result, name, parameters) {#name, offsetof(Nvrtc, name), false},
#define OPTIONAL(result, name, parameters) {#name, offsetof(Nvrtc, name), true},
static const LibrarySymbol symbols[] = {NVRTC_FUNCTIONS(REQUIRED)
                                            NVRTC_OPTIONAL_FUNCTIONS(OPTIONAL)};

// The latest architecture that it knows and the card can run, or 0.
static int nearest_architecture(const Nvrtc *nvrtc) {
    const int capability = nvrtc->capability;
    if (!nvrtc->nvrtcGetNumSupportedArchs || !nvrtc->nvrtcGetSupportedArchs) {
        const int latest = nvrtc->release >= CUDA_RELEASE(11, 1)   ? 86
                           : nvrtc->release >= CUDA_RELEASE(11, 0) ? 80
                                                                   : TURING;
        return capability < latest ? capability : latest;
    }
    int known[MOST_ARCHITECTURES];
    int count = 0;
    int nearest = 0;
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) != NV_NVRTC_SUCCESS ||
        count > MOST_ARCHITECTURES || nvrtc->nvrtcGetSupportedArchs(known) != NV_NVRTC_SUCCESS) {
        return 0;
    }
    for (int i = 0; i < count; i++) {
        nearest = known[i] <= capability && known[i] > nearest ? known[i] : nearest;
    }
    return nearest;
}

// NVRTC does not tell its patch level, but the true name of its file does.
static uint64_t key_of(const Nvrtc *nvrtc, const char *path) {
    const char *const options[] = {nvrtc->target, FIXED_OPTIONS};
    char real[PATH_MAX];
    uint64_t key = cache_hash((uint64_t)nvrtc->release, realpath(path, real) ? real : path);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        key = cache_hash(key, options[i]);
    }
    return key;
}

// NVRTC 10.2 asks the loader for "libnvrtc-builtins.so". That is no library's own name, so opening
// the one beside it does not help, and only a trial tells whether the loader has the right one.
static bool finds_its_builtins(const Nvrtc *nvrtc, const char *path, Error *error) {
    CudaImage image = {0};
    char *log = NULL;
    const bool compiled = nvrtc_compile(nvrtc, "", &image, &log, error);
    free(image.data);
    free(log);
    return compiled ||
           fail_as(error, STATUS_UNSUPPORTED,
                   "%s compiles nothing for %s: put its folder first in LD_LIBRARY_PATH, "
                   "where it looks for libnvrtc-builtins.so",
                   path, nvrtc->target);
}

static bool accept(const char *path, const CudaCard *card, void *functions, Error *error) {
    Nvrtc *nvrtc = functions;
    int major = 0;
    int minor = 0;
    if (nvrtc->nvrtcVersion(&major, &minor) != NV_NVRTC_SUCCESS) {
        return fail_as(error, STATUS_UNSUPPORTED, "%s does not tell its version", path);
    }
    nvrtc->release = CUDA_RELEASE(major, minor);
    if (!card_takes_release(card, path, nvrtc->release, error)) {
        return false;
    }
    const int architecture = nearest_architecture(nvrtc);
    if (architecture == 0) {
        return fail_as(error, STATUS_UNSUPPORTED, "%s cannot compile for sm_%d", path,
                       nvrtc->capability);
    }
    nvrtc->makes_ptx =
        architecture != nvrtc->capability || !nvrtc->nvrtcGetCUBINSize || !nvrtc->nvrtcGetCUBIN;
    // A driver takes cubins of later minor releases, but not their PTX.
    if (nvrtc->makes_ptx && nvrtc->release > card->driver_release) {
        return fail_as(
            error, STATUS_UNSUPPORTED, "%s makes PTX of %s, and the driver reads up to %s", path,
            cuda_release_name(nvrtc->release).text, cuda_release_name(card->driver_release).text);
    }
    text_format(nvrtc->target, sizeof nvrtc->target, "%s_%d", nvrtc->makes_ptx ? "compute" : "sm",
                architecture);
    nvrtc->architecture = architecture;
    nvrtc->key = key_of(nvrtc, path);
    return nvrtc->release >= CUDA_RELEASE(11, 0) || finds_its_builtins(nvrtc, path, error);
}

static const char *const builtins_13[] = {"libnvrtc-builtins.so.13.*", NULL};
static const char *const builtins_12[] = {"libnvrtc-builtins.so.12.*", NULL};
static const char *const builtins_11[] = {"libnvrtc-builtins.so.11.*", NULL};

static const CudaFile files[] = {
    {"libnvrtc.so.13", 13, builtins_13},   {"libnvrtc.so.12", 12, builtins_12},
    {"libnvrtc.so.11.2", 11, builtins_11}, // 11.2 to 11.8
    {"libnvrtc.so.11.1", 11, builtins_11}, {"libnvrtc.so.11.0", 11, builtins_11},
    {"libnvrtc.so.10.2", 10, NULL},        {NULL, 0, NULL}};

bool nvrtc_open(Nvrtc *nvrtc, const CudaCard *card, Error *error) {
    static const CudaLibrary wanted = {"NVRTC", files, symbols, COUNT_OF(symbols), accept, NULL};
    // A card that is newer than every copy can still run PTX.
    CudaCard older = *card;
    older.capability = TURING;
    nvrtc->capability = card->capability;
    Error unused;
    if (cuda_search(&wanted, card, nvrtc, error) ||
        (card->capability > TURING && cuda_search(&wanted, &older, nvrtc, &unused))) {
        return true;
    }
    cuda_note_missing(&wanted, card);
    return false;
}

static bool check(const Nvrtc *nvrtc, unsigned code, Error *error) {
    return code == NV_NVRTC_SUCCESS ||
           fail_as(error,
                   code == NV_NVRTC_ERROR_OUT_OF_MEMORY ? STATUS_OUT_OF_MEMORY : STATUS_ERROR,
                   code == NV_NVRTC_ERROR_BUILTIN_OPERATION_FAILURE
                       ? "the NVRTC of %s could not compile a kernel for %s (%s: put its "
                         "libnvrtc-builtins on LD_LIBRARY_PATH)"
                       : "the NVRTC of %s could not compile a kernel for %s (%s)",
                   cuda_release_name(nvrtc->release).text, nvrtc->target,
                   nvrtc->nvrtcGetErrorString(code));
}

// Each of a program's outputs comes by such a pair of functions.
static bool fetch_output(const Nvrtc *nvrtc, nvrtcProgram program,
                         unsigned (*get_size)(nvrtcProgram, size_t *),
                         unsigned (*get)(nvrtcProgram, char *), CudaImage *taken, Error *error) {
    if (!check(nvrtc, get_size(program, &taken->bytes), error)) {
        return false;
    }
    taken->data = allocate(taken->bytes + 1, 1, error);
    if (taken->data && check(nvrtc, get(program, taken->data), error)) {
        return true;
    }
    free(taken->data);
    taken->data = NULL;
    return false;
}

bool nvrtc_compile(const Nvrtc *nvrtc, const char *source, CudaImage *image, char **log,
                   Error *error) {
    char architecture[64];
    text_format(architecture, sizeof architecture, "--gpu-architecture=%s", nvrtc->target);
    const char *const options[] = {architecture, FIXED_OPTIONS};
    nvrtcProgram program;
    if (!check(nvrtc, nvrtc->nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL),
               error)) {
        return false;
    }
    const bool compiled =
        check(nvrtc, nvrtc->nvrtcCompileProgram(program, (int)COUNT_OF(options), options), error) &&
        (nvrtc->makes_ptx ? fetch_output(nvrtc, program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX,
                                         image, error)
                          : fetch_output(nvrtc, program, nvrtc->nvrtcGetCUBINSize,
                                         nvrtc->nvrtcGetCUBIN, image, error));
    CudaImage text;
    Error unused;
    if (!compiled && fetch_output(nvrtc, program, nvrtc->nvrtcGetProgramLogSize,
                                  nvrtc->nvrtcGetProgramLog, &text, &unused)) {
        *log = text.data;
    }
    (void)nvrtc->nvrtcDestroyProgram(&program);
    return compiled;
}
