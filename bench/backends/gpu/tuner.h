// Chooses the kernel for a product: by a short search, whose result is kept in the process and on
// disk, or for a tiny product by a guess. Every precision gets the same search.
#ifndef BACKENDS_GPU_TUNER_H
#define BACKENDS_GPU_TUNER_H

#include "backends/gpu/product.h"

extern const char tuner_partly[]; // the origin of a choice whose search fell short

// Starts the time that the searches for one job may take.
void tuner_begin(GpuDevice *gpu);

// Until the next job begins, this product and those that share its search get the kernel that a
// baseline's `algorithm` names, where that still is a candidate and works. The text may be NULL.
void tuner_repeat(GpuDevice *gpu, const GpuProduct *product, const char *algorithm);

// The choice is compiled. Once that time is up, it makes do with kernels that already are.
bool tuner_choose(GpuDevice *gpu, const GpuProduct *product, Choice *choice, Error *error);

void tuner_forget(GpuDevice *gpu);

#endif
