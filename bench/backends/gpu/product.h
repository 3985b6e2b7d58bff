// Runs a GEMM or a convolution with a given kernel.
#ifndef BACKENDS_GPU_PRODUCT_H
#define BACKENDS_GPU_PRODUCT_H

#include "backends/gpu/family.h"

// Of a GEMM or convolution job.
GpuProduct gpu_product_of(const Job *job);

// Refuses the few sizes that the kernels' 32-bit coordinates cannot hold.
bool gpu_product_check(const GpuProduct *product, Error *error);

typedef struct {
    const Family *family;
    const KernelTile *tile;
    Kernel kernel;
    double rate;        // in a Grid's work a second; 0 where the product is too small to matter
    const char *origin; // how it came to be chosen
} Choice;

Recipe gpu_product_recipe(const GpuProduct *product, const Choice *choice);

// How a choice cuts a product into groups.
typedef struct {
    size_t m, batch; // as the family sees them
    Share share;
    size_t groups;
    double work; // flops, with those that ragged edges waste
} LaunchGrid;

LaunchGrid gpu_product_grid(const GpuDevice *gpu, const GpuProduct *product, const Choice *choice);

// In bytes; mostly 0. It holds a direct family's filters, or unfinished sums.
size_t gpu_product_workspace(const GpuDevice *gpu, const GpuProduct *product, const Choice *choice);

bool gpu_product_prepare(GpuDevice *gpu, const GpuProduct *product, const Choice *choice,
                         Address workspace, Error *error);
bool gpu_product_run(GpuDevice *gpu, const GpuProduct *product, const Choice *choice,
                     Address workspace, Error *error);

// "tiles 128x128x8 registers=8x8 threads=256 lanes=4"
void choice_name(const Choice *choice, char *name, size_t size);

// Compiles what `block_copy` needs, so that no timed call does.
bool block_copy_build(GpuDevice *gpu, Error *error);
// `from_row_stride` is 1, unless the copy is to transpose.
bool block_copy(GpuDevice *gpu, const BlockCopy *copy, size_t from_row_stride, Error *error);

#endif
