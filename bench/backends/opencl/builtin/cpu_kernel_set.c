// The kernels for OpenCL devices that are processors, and their tiles for each width of register.
#include "backends/opencl/builtin/builtin.h"

// Rows, columns and depth of a block; rows and columns in registers; threads; lanes.
static const KernelTile blocks[] = {{192, 240, 192, 32, 12, 1, 16}, {192, 240, 192, 48, 8, 1, 16},
                                    {192, 240, 192, 64, 6, 1, 16},  {192, 240, 192, 16, 6, 1, 8},
                                    {192, 240, 192, 24, 4, 1, 8},   {192, 240, 192, 8, 6, 1, 4},
                                    {192, 240, 192, 12, 8, 1, 4},   {192, 240, 192, 8, 4, 1, 4}};

static bool block_suits(const GpuLimits *limits, const KernelTile *tile,
                        const GpuProduct *product) {
    (void)product;
    return tile->width == processor_lanes(limits);
}

static size_t even_part(size_t length, size_t parts, size_t multiple) {
    return round_up(divide_up(length, parts), multiple);
}

// Blocks as large as they can be, which keeps packing cheap, but enough to keep every core busy.
static GroupTileSize block_tile(const GpuLimits *limits, const KernelTile *tile,
                                const GpuProduct *product) {
    const Gemm *gemm = &product->gemm;
    const size_t units = limits->units;
    const bool streams = gemm->n <= 2 && !gemm->transpose_a; // as blocks.cl decides it
    size_t down = divide_up(gemm->m, (size_t)tile->rows * (streams ? tile->columns / 2 : 1));
    size_t across = divide_up(gemm->n, tile->columns);
    for (;;) {
        const GroupTileSize block = {even_part(gemm->m, down, tile->thread_rows),
                                     even_part(gemm->n, across, tile->thread_columns)};
        const size_t count =
            divide_up(gemm->m, block.rows) * divide_up(gemm->n, block.columns) * gemm->batch;
        const bool is_little_work = (double)(block.rows * block.columns) * (double)gemm->k < 0x1p18;
        const bool is_smallest =
            block.rows == tile->thread_rows && block.columns == tile->thread_columns;
        const bool is_balanced = 7 * count >= 6 * round_up(count, units);
        if (is_balanced || is_little_work || is_smallest) {
            return block;
        }
        if (block.columns == tile->thread_columns ||
            (block.rows > block.columns && block.rows > tile->thread_rows)) {
            down++;
        } else {
            across++;
        }
    }
}

static const Shape block_sample = {.workload = WORKLOAD_GEMM,
                                   .gemm = {.m = 384, .n = 480, .k = 384, .batch = 1}};

static const KernelFamily block_family = {.name = "blocks",
                                          .file = "kernels/opencl/blocks.cl",
                                          .entry = "blocks",
                                          .tiles = blocks,
                                          .tile_count = COUNT_OF(blocks),
                                          .suits = block_suits,
                                          .group_tile = block_tile,
                                          .sample = &block_sample};

static const KernelTile strips[] = {
    {16, 4, 1, 16, 4, 1, 16}, {16, 4, 1, 16, 4, 1, 8}, {16, 4, 1, 16, 4, 1, 4}};

static bool strip_suits(const GpuLimits *limits, const KernelTile *tile,
                        const GpuProduct *product) {
    return block_suits(limits, tile, product) && product_suits_direct(product) &&
           product_is_depthwise(product);
}

// Whole pixels, so that memory is read in order.
static GroupTileSize strip_tile(const GpuLimits *limits, const KernelTile *tile,
                                const GpuProduct *product) {
    const size_t pixels = even_part(product->gemm.n, 4 * limits->units, tile->columns);
    return (GroupTileSize){min_size(round_up(product->conv.k, tile->rows), 4096),
                           min_size(pixels, 256)};
}

static const Shape strip_sample = {.workload = WORKLOAD_CONV,
                                   .conv = {.n = 1,
                                            .c = 128,
                                            .h = 58,
                                            .w = 58,
                                            .k = 128,
                                            .r = 3,
                                            .s = 3,
                                            .stride_h = 1,
                                            .stride_w = 1,
                                            .dilation_h = 1,
                                            .dilation_w = 1,
                                            .groups = 128}};

static const KernelFamily strip_family = {.name = "direct",
                                          .file = "kernels/gpu/direct.cl",
                                          .entry = "direct",
                                          .tiles = strips,
                                          .tile_count = COUNT_OF(strips),
                                          .variants = FLAG_DEPTHWISE,
                                          .is_direct = true,
                                          .suits = strip_suits,
                                          .group_tile = strip_tile,
                                          .sample = &strip_sample};

static const KernelFamily *const families[] = {&strip_family, &block_family, NULL};

const KernelSet opencl_cpu_kernel_set = {.families = families, .threads = 1, .tiny_flops = 0x1p26};
