// The kernels for NVIDIA's GPUs, and the tiles that the tuner may choose among for tensor cores.
#include "backends/cuda/builtin/builtin.h"
#include "backends/gpu/split.h"

// Rows, columns and depth of a group; rows and columns of a thread; threads; lanes. A warp has 4
// times a thread's rows and 8 times its columns. All have one depth, and so add the same zeros.
static const KernelTile in_blocks[] = {
    {128, 128, 32, 16, 8, 128, TENSOR_WIDTH}, // large products: the fewest loads for each block
    {128, 128, 32, 16, 4, 256, TENSOR_WIDTH}, //
    {128, 64, 32, 16, 4, 128, TENSOR_WIDTH},  //
    {64, 128, 32, 16, 4, 128, TENSOR_WIDTH},  //
    {64, 64, 32, 8, 4, 128, TENSOR_WIDTH},    //
    {32, 32, 32, 4, 2, 128, TENSOR_WIDTH},    // small products
    {16, 64, 32, 4, 2, 128, TENSOR_WIDTH},    // few rows, and depthwise layers
    {64, 16, 32, 4, 2, 128, TENSOR_WIDTH}};   // few columns

// The largest takes 40 KiB of shared memory, and every card with tensor cores gives 48.
static bool tensor_suits(const GpuLimits *limits, const KernelTile *tile,
                         const GpuProduct *product) {
    const size_t register_bytes =
        product_accumulator_bytes(product) * tile->thread_rows * tile->thread_columns;
    (void)limits;
    // A convolution's windows take registers too.
    return precisions[product->gemm.precision].needs_tensor_cores &&
           (register_bytes <= 256 || !product->unfolds);
}

static const KernelFamily tensor_family = {.name = "wmma",
                                           .file = "kernels/gpu/tiles.cl",
                                           .entry = "tiles",
                                           .arithmetic = "kernels/cuda/wmma.cu",
                                           .tiles = in_blocks,
                                           .tile_count = COUNT_OF(in_blocks),
                                           .variants = FLAG_A_ALONG_K | FLAG_B_ALONG_K |
                                                       FLAG_CONVOLUTION | FLAG_TENSOR_CORES,
                                           .carries = true,
                                           .suits = tensor_suits,
                                           .split = split_for_tiles};

// There is no constant_family: in CUDA, a buffer cannot be passed as constant memory.
static const KernelFamily *const families[] = {&gemv_family, &tiles_family, &depthwise_family,
                                               &tensor_family, NULL};

const KernelSet cuda_kernel_set = {.families = families, .threads = 256, .tiny_flops = 0x1p24};
