// Chooses the kernel for a product: by a short search, whose result is kept in the process and on
// disk, or for a tiny product by a guess. Every precision gets the same search.
#ifndef BACKENDS_GPU_TUNER_H
#define BACKENDS_GPU_TUNER_H

#include "backends/gpu/ranking.h"

// Starts the time that the searches for one job may take.
void tuner_begin(GpuDevice *gpu);

// Writes a row's `algorithm`: the prefix, the kernel, any split, and how it came to be chosen.
void tuner_describe(const KernelChoice *choice, const char *prefix, char *text, size_t size);

// Until the next job begins, this product and those that share its search get the kernel for which
// tuner_describe writes a baseline's `algorithm`, if it still works. That text may be NULL.
void tuner_repeat(GpuDevice *gpu, const GpuProduct *product, const char *prefix,
                  const char *algorithm);

// The choice is compiled. Once that time is up, it makes do with kernels that already are.
bool tuner_choose(GpuDevice *gpu, const GpuProduct *product, KernelChoice *choice, Error *error);

// The winner of a search, as a file in the cache. Loading is false where there is none, or it is
// damaged or names no candidate; it is then removed.
bool tuning_file_load(const char *name, const KernelRanking *ranking, KernelChoice *choice);
void tuning_file_save(const char *name, const KernelChoice *choice);

#endif
