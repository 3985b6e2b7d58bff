// What we use of NVRTC 10.2 to 13.
#ifndef BACKENDS_CUDA_BUILTIN_NVRTC_API_H
#define BACKENDS_CUDA_BUILTIN_NVRTC_API_H

#include "backends/cuda/api.h"

typedef struct _nvrtcProgram *nvrtcProgram; // NOLINT: the name is NVIDIA's

// clang-format off
#define NVRTC_CONSTANTS(X) \
    X(NVRTC_SUCCESS, 0) \
    X(NVRTC_ERROR_OUT_OF_MEMORY, 1) \
    X(NVRTC_ERROR_BUILTIN_OPERATION_FAILURE, 7)

#define NVRTC_FUNCTIONS(X) \
    X(unsigned, nvrtcVersion, (int *major, int *minor)) \
    X(const char *, nvrtcGetErrorString, (unsigned)) \
    X(unsigned, nvrtcCreateProgram, (nvrtcProgram *, const char *source, const char *name, \
        int header_count, const char *const *headers, const char *const *header_names)) \
    X(unsigned, nvrtcDestroyProgram, (nvrtcProgram *)) \
    X(unsigned, nvrtcCompileProgram, (nvrtcProgram, int option_count, const char *const *)) \
    X(unsigned, nvrtcGetProgramLogSize, (nvrtcProgram, size_t *)) \
    X(unsigned, nvrtcGetProgramLog, (nvrtcProgram, char *)) \
    X(unsigned, nvrtcGetPTXSize, (nvrtcProgram, size_t *)) \
    X(unsigned, nvrtcGetPTX, (nvrtcProgram, char *))

// Cubins came with 11.1, and the list of architectures with 11.2.
#define NVRTC_OPTIONAL_FUNCTIONS(X) \
    X(unsigned, nvrtcGetCUBINSize, (nvrtcProgram, size_t *)) \
    X(unsigned, nvrtcGetCUBIN, (nvrtcProgram, char *)) \
    X(unsigned, nvrtcGetNumSupportedArchs, (int *)) \
    X(unsigned, nvrtcGetSupportedArchs, (int *))

enum { NVRTC_CONSTANTS(NV_ENUMERATOR) };
// clang-format on

#endif
