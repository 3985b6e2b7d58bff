// Fills in what a product's kernels are told.
#ifndef BACKENDS_GPU_PRODUCT_ARGUMENTS_H
#define BACKENDS_GPU_PRODUCT_ARGUMENTS_H

#include "backends/gpu/kernel.h"

// From one column of partial sums to the next: whole vectors of every width.
static inline size_t partial_stride(size_t rows) {
    return round_up(rows, 16);
}

// For whole parts, in vectors of `width`. Groups go down each whole column of tiles.
ProductArguments product_arguments(const Gemm *gemm, const LaunchGrid *grid, size_t width,
                                   Address workspace);

// For a product that was turned round, whose rows are the columns of C and of the partial sums.
void arguments_transpose_outputs(ProductArguments *p);

// Makes each run of so many groups cover a square of C, for which they read the least.
void arguments_order_for_cache(ProductArguments *p, size_t resident_groups);

void arguments_describe_image(ProductArguments *p, const GpuProduct *product);

#endif
