// Finds a copy of one of CUDA's libraries that suits the card. A machine often has several.
#ifndef BACKENDS_CUDA_SEARCH_H
#define BACKENDS_CUDA_SEARCH_H

#include "backends/cuda/card.h"
#include "backends/library.h"

typedef struct {
    const char *name; // "libcublas.so.12"
    int major;        // of the CUDA that it belongs to; 0 where the name does not tell
    // Optional, ended by NULL: patterns for the libraries that it opens by name when it is already
    // running, such as "libnvrtc-builtins.so.12.*". Those beside it are opened for it. It is
    // refused if one that is named without a wildcard is there, but does not load.
    const char *const *companions;
} CudaFile;

typedef struct {
    const char *title;     // "cuBLAS"
    const CudaFile *files; // the newest first, ended by a NULL name
    const LibrarySymbol *symbols;
    size_t symbol_count;
    // Checks the exact version of a copy, whose functions are bound, against the card. After a
    // refusal the search goes on. It may run in a child process, so it must not call the driver.
    bool (*accept)(const char *path, const CudaCard *card, void *functions, Error *error);
    void (*preload)(const CudaCard *card); // optional: loads another library that it needs
} CudaLibrary;

// Fails with STATUS_UNSUPPORTED, the cause and the cure.
bool cuda_search(const CudaLibrary *library, const CudaCard *card, void *functions, Error *error);

// For scripts/lib/cuda.sh, which fetches what is missing. Adds a line to the file that
// FP16BENCH_CUDA_MISSING names: the library, the card's capability and the newest CUDA for it.
void cuda_note_missing(const CudaLibrary *library, const CudaCard *card);

// Opens a library that comes with the driver. Fails with STATUS_UNSUPPORTED and the cause.
bool cuda_search_driver(const char *name, void **handle, Error *error);

#endif
