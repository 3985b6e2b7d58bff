// Cuts the sums of a product with few tiles into parts, so that every unit of a GPU has work.
//
// The number of parts follows from the shape and the device, and never from a timing. So a seed
// gives the same bits whichever tile the tuner picks.
#ifndef BACKENDS_GPU_SPLIT_H
#define BACKENDS_GPU_SPLIT_H

#include "backends/gpu/family.h"

// The terms in each part but the last, where k is cut into at most `parts`.
size_t split_part_terms(size_t k, size_t parts);

// For KernelFamily's `split`. The first gives the same for every tile and precision.
SumSplit split_for_tiles(const GpuLimits *limits, const KernelTile *tile,
                         const GpuProduct *product);
SumSplit split_for_gemv(const GpuLimits *limits, const KernelTile *tile, const GpuProduct *product);

#endif
