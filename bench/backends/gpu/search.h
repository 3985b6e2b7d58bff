// Checks a product's likeliest kernels on a sample, and times them against each other.
#ifndef BACKENDS_GPU_SEARCH_H
#define BACKENDS_GPU_SEARCH_H

#include "backends/gpu/ranking.h"

bool search_fastest(GpuDevice *gpu, const GpuProduct *product, const KernelRanking *ranking,
                    KernelChoice *fastest, Error *error);

#endif
