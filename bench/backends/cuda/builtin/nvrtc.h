// Turns a kernel's source into what the driver loads. It needs neither a driver nor a GPU.
#ifndef BACKENDS_CUDA_BUILTIN_NVRTC_H
#define BACKENDS_CUDA_BUILTIN_NVRTC_H

#include "backends/cuda/builtin/nvrtc_api.h"
#include "backends/cuda/card.h"

#include <stdint.h>

typedef struct {
    NVRTC_FUNCTIONS(LIBRARY_POINTER)
    NVRTC_OPTIONAL_FUNCTIONS(LIBRARY_POINTER)
    int capability;   // of the card
    int architecture; // that it compiles for: the same, or the latest that it knows
    int release;
    bool makes_ptx;  // which the driver finishes; or else a cubin for the very card
    char target[16]; // "sm_60" or "compute_53"
    uint64_t key;    // changes with the library and its options
} Nvrtc;

typedef struct {
    char *data; // from malloc, with a zero byte after it
    size_t bytes;
} CudaImage;

// Finds one that suits the card. Fails with STATUS_UNSUPPORTED, the cause and the cure.
bool nvrtc_open(Nvrtc *nvrtc, const CudaCard *card, Error *error);

// After a failure, `log` may be set to the compiler's output, from malloc.
bool nvrtc_compile(const Nvrtc *nvrtc, const char *source, CudaImage *image, char **log,
                   Error *error);

#endif
