// NVIDIA's libraries as implementations, and what they have in common.
#ifndef BACKENDS_CUDA_LIBRARIES_VENDOR_H
#define BACKENDS_CUDA_LIBRARIES_VENDOR_H

#include "backends/cuda/device.h"

extern const Implementation cublas_implementation, cudnn_implementation, cusolver_implementation;

// Loads a cuBLAS that suits the card, if there is one, for a library that will ask for it by name.
void cublas_preload(const Card *card);

typedef struct {
    int major, minor, patch;
} Version;

// From this version on, a library comes from that release of CUDA.
typedef struct {
    Version from;
    int release;
} Vintage;

// library_bind, with words that follow a file's name.
bool vendor_bind(void *handle, const LibrarySymbol *symbols, size_t count, void *functions,
                 Error *error);

// Reads a version through cublasGetProperty or its like, and checks it against the card.
// `vintages` has the newest first, and ends with one from version 0.
bool vendor_check_version(unsigned (*get_property)(unsigned, int *), const Vintage *vintages,
                          const Card *card, Version *version, Error *error);

// Call it before loading. It turns off the variables by which the environment can force lesser
// arithmetic on every library, and writes for the record what they held.
bool vendor_disarm(char *record, size_t size, Error *error);

// Names a library that has been started, and counts its memory.
void vendor_opened(Device *device, Library *library, const char *title, Version version,
                   const char *record);

// Always false. Where the GPU itself has failed, the error says that instead: a library only sees
// that its own call did.
bool vendor_fail(Device *device, Status status, const char *what, const char *cause, Error *error);

// The statuses of a library that are findings, not faults.
typedef struct {
    const char *title;
    unsigned not_started, no_memory, wrong_card, not_supported;
} VendorCodes;

bool vendor_fail_with(Device *device, const VendorCodes *codes, unsigned code, const char *what,
                      Error *error);

// The libraries count in `int`.
bool vendor_check_sizes(const char *title, const size_t *sizes, size_t count, Error *error);

// We cannot split a library's launch, so one that the watchdog would kill is STATUS_SKIPPED.
bool vendor_check_watchdog(const Job *job, Error *error);

#endif
