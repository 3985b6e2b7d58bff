// The stand-in for libnvrtc of the release RELEASE. It compiles kernels for the host.
//
// Objects are kept between runs, in CUDA_STAND_IN_OBJECTS or else in OBJECTS, and serve every
// architecture.
#include "module.h"

#include "core/random.h"
#include "support/basics.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <nvrtc.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct _nvrtcProgram { // NOLINT: the name is NVIDIA's
    char *source;
    int architecture;
    bool is_virtual; // compute_60, which gives no cubin
    char object[PATH_MAX];
    char log[4096];
};

static const int architectures[] = {
#if RELEASE < 12000
    35,  37,
#endif
#if RELEASE < 13000
    50,  52,  53,  60, 61, 62, 70, 72,
#endif
    75,
#if RELEASE >= 11080
    80,  86,  87,  89, 90,
#endif
#if RELEASE >= 12090
    100, 103, 120, 121
#endif
};

nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = RELEASE / 1000;
    *minor = RELEASE % 1000 / 10;
    return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result) {
    return result == NVRTC_ERROR_INVALID_OPTION ? "NVRTC_ERROR_INVALID_OPTION"
           : result == NVRTC_ERROR_COMPILATION  ? "NVRTC_ERROR_COMPILATION"
                                                : "NVRTC_ERROR unknown";
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name,
                               int numHeaders, const char *const *headers,
                               const char *const *includeNames) {
    (void)name;
    if (!src || numHeaders != 0 || headers || includeNames) {
        return NVRTC_ERROR_INVALID_INPUT;
    }
    *prog = calloc(1, sizeof **prog);
    if (*prog && ((*prog)->source = strdup(src))) {
        return NVRTC_SUCCESS;
    }
    free(*prog);
    return NVRTC_ERROR_OUT_OF_MEMORY;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog) {
    free((*prog)->source);
    free(*prog);
    *prog = NULL;
    return NVRTC_SUCCESS;
}

static bool take_option(nvrtcProgram program, const char *option) {
    for (size_t i = 0; i < 2 * COUNT_OF(architectures); i++) {
        char known[64];
        const bool is_virtual = i % 2 == 0 || RELEASE < 11010;
        (void)snprintf(known, sizeof known, "--gpu-architecture=%s_%d",
                       is_virtual ? "compute" : "sm", architectures[i / 2]);
        if (strcmp(option, known) == 0) {
            program->architecture = architectures[i / 2];
            program->is_virtual = is_virtual;
            return true;
        }
    }
    return strcmp(option, "--std=c++11") == 0 || strcmp(option, "--fmad=false") == 0;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    for (; text && *text; text++) {
        hash = random_bits(hash, (unsigned char)*text);
    }
    return hash;
}

static bool write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    const bool written = file && fputs(text, file) >= 0;
    return file && fclose(file) == 0 && written;
}

static bool run_compiler(char *source, char *object, const char *log) {
    char *const arguments[] = {COMPILER, source, object, NULL};
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status = 1;
    if (posix_spawn_file_actions_init(&actions) != 0) {
        return false;
    }
    if (posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                         0600) == 0 &&
        posix_spawn(&child, COMPILER, &actions, NULL, arguments, environ) == 0) {
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
    }
    (void)posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

// Other processes may be at the same object, so it takes its name only when it is complete.
static bool build(nvrtcProgram program) {
    char source[PATH_MAX + 32];
    char draft[PATH_MAX + 32];
    char log[PATH_MAX + 32];
    (void)snprintf(source, sizeof source, "%s.%d.cu", program->object, getpid());
    (void)snprintf(draft, sizeof draft, "%s.%d", program->object, getpid());
    (void)snprintf(log, sizeof log, "%s.%d.log", program->object, getpid());
    const bool built = write_text(source, program->source) && run_compiler(source, draft, log) &&
                       rename(draft, program->object) == 0;
    FILE *words = fopen(log, "r");
    if (words) {
        program->log[fread(program->log, 1, sizeof program->log - 1, words)] = '\0';
        (void)fclose(words);
    }
    (void)remove(source);
    (void)remove(log);
    return built;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options) {
    for (int i = 0; i < numOptions; i++) {
        if (!take_option(prog, options[i])) {
            (void)snprintf(prog->log, sizeof prog->log, "nvrtc: error: invalid %s", options[i]);
            return NVRTC_ERROR_INVALID_OPTION;
        }
    }
    const char *chosen = getenv("CUDA_STAND_IN_OBJECTS");
    const char *folder = chosen ? chosen : OBJECTS;
    const uint64_t key =
        hash_text(hash_text(COMPILER_CHECKSUM, getenv("CUDA_STAND_IN_CXXFLAGS")), prog->source);
    (void)mkdir(folder, 0700);
    (void)snprintf(prog->object, sizeof prog->object, "%s/%016" PRIx64 ".so", folder, key);
    if (access(prog->object, R_OK) != 0 && !build(prog)) {
        prog->object[0] = '\0';
        return NVRTC_ERROR_COMPILATION;
    }
    // Like the real one, it has something to say even when all is well.
    (void)snprintf(prog->log, sizeof prog->log, "nvrtc: warning: this is a stand-in");
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t *logSizeRet) {
    *logSizeRet = strlen(prog->log) + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char *log) {
    memcpy(log, prog->log, strlen(prog->log) + 1);
    return NVRTC_SUCCESS;
}

// Either of `to` and `size` may be NULL.
static nvrtcResult give_image(nvrtcProgram program, const char *kind, char *to, size_t *size) {
    char image[PATH_MAX + 64];
    const int length = snprintf(image, sizeof image, HOST_IMAGE, kind, program->architecture,
                                RELEASE, program->object);
    const size_t bytes = program->is_virtual && strcmp(kind, "cubin") == 0 ? 0 : (size_t)length + 1;
    if (to) {
        memcpy(to, image, bytes);
    }
    if (size) {
        *size = bytes;
    }
    return program->object[0] ? NVRTC_SUCCESS : NVRTC_ERROR_INVALID_PROGRAM;
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram prog, size_t *ptxSizeRet) {
    return give_image(prog, "ptx", NULL, ptxSizeRet);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram prog, char *ptx) {
    return give_image(prog, "ptx", ptx, NULL);
}

#if RELEASE >= 11020
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet) {
    return give_image(prog, "cubin", NULL, cubinSizeRet);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin) {
    return give_image(prog, "cubin", cubin, NULL);
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs) {
    *numArchs = (int)COUNT_OF(architectures);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs) {
    memcpy(supportedArchs, architectures, sizeof architectures);
    return NVRTC_SUCCESS;
}
#endif
