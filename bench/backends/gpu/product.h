// Runs a GEMM or a convolution with a given kernel.
#ifndef BACKENDS_GPU_PRODUCT_H
#define BACKENDS_GPU_PRODUCT_H

#include "backends/gpu/kernel.h"

// Of a GEMM or convolution job.
GpuProduct gpu_product_of(const Job *job);

// Refuses the few sizes that the kernels' 32-bit coordinates cannot hold.
bool gpu_product_check(const GpuProduct *product, Error *error);

KernelSpec choice_spec(const GpuProduct *product, const KernelChoice *choice);

// A family's tile, with the sums split as that family does for this product.
KernelChoice choice_of(const GpuDevice *gpu, const GpuProduct *product, const KernelFamily *family,
                       const KernelTile *tile);

// Compiles the choice's kernels for the product.
bool choice_build(GpuDevice *gpu, const GpuProduct *product, KernelChoice *choice, Error *error);

LaunchGrid gpu_product_grid(const GpuDevice *gpu, const GpuProduct *product,
                            const KernelChoice *choice);

// In bytes; often 0. It holds a direct family's filters, or partial sums and saved accumulators.
// It has to start at a multiple of 32 bytes.
size_t gpu_product_workspace(const GpuDevice *gpu, const GpuProduct *product,
                             const KernelChoice *choice);

bool gpu_product_prepare(GpuDevice *gpu, const GpuProduct *product, const KernelChoice *choice,
                         Address workspace, Error *error);
bool gpu_product_run(GpuDevice *gpu, const GpuProduct *product, const KernelChoice *choice,
                     Address workspace, Error *error);

typedef struct {
    char text[96];
} KernelName;

// "tiles 128x128x8 registers=8x8 threads=256 lanes=4"
KernelName choice_name(const KernelChoice *choice);

// Compiles what `block_copy` needs, so that no timed call does.
bool block_copy_build(GpuDevice *gpu, const BlockCopy *copy, GpuKernel *kernel, Error *error);
// `from_row_stride` is 1, unless the copy is to transpose.
bool block_copy(GpuDevice *gpu, const BlockCopy *copy, size_t from_row_stride, Error *error);

#endif
