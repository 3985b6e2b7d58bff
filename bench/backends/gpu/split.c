#include "backends/gpu/split.h"

enum {
    PART_MULTIPLE = 128, // of every tile's depth
    SHORTEST_SUM = 1024, // with fewer terms, the launch that adds the parts costs what they save
    MOST_PARTS = 256,    // one thread adds them all
    USUAL_SIDE = 64,     // of a tile
    SHORTEST_GEMV_PART = 256,
    LONGEST_GEMV_PART = 1 << 16 // that kernel cannot pause, and its launches have to be short
};

size_t split_part_terms(size_t k, size_t parts) {
    return parts > 1 ? min_size(round_up(divide_up(k, parts), PART_MULTIPLE), k) : k;
}

static size_t parts_for(size_t k, size_t tiles, size_t wanted_groups, size_t shortest_part) {
    const size_t useful = min_size(min_size(wanted_groups / tiles, k / shortest_part), MOST_PARTS);
    return k < SHORTEST_SUM ? 1 : max_size(useful, 1);
}

// Rounding their length up may leave the last ones empty.
static size_t without_empty_parts(size_t k, size_t parts) {
    return divide_up(k, split_part_terms(k, parts));
}

static bool stays_in_order(const GpuProduct *product) {
    const Gemm *gemm = &product->gemm;
    // The direct kernels compete for these, and have to give the same bits.
    if (product->is_convolution && gemm->m <= FILTER_MULTIPLE) {
        return true;
    }
    // These are brief anyway, and are how the error of a long sum is measured and set beside the
    // CPU's and the model's. The accuracy suite goes up to 64 x 64 x 16384.
    const double work = (double)gemm->m * (double)gemm->n * (double)gemm->k;
    return !product->splits_freely && min_size(gemm->m, gemm->n) >= USUAL_SIDE && work <= 0x1p26;
}

SumSplit split_for_tiles(const GpuLimits *limits, const KernelTile *tile,
                         const GpuProduct *product) {
    (void)tile;
    const Gemm *gemm = &product->gemm;
    const size_t side = min_size(min_size(gemm->m, gemm->n), USUAL_SIDE);
    const size_t tiles =
        divide_up(gemm->m, USUAL_SIDE) * divide_up(gemm->n, USUAL_SIDE) * gemm->batch;
    // A thin product waits for memory, and needs more loads in flight.
    const size_t groups = limits->units * (side <= USUAL_SIDE / 2 ? 8 : 3);
    // A part then reads several times as much as it writes.
    const size_t shortest_part = max_size(8 * side, PART_MULTIPLE);
    const size_t parts =
        stays_in_order(product) ? 1 : parts_for(gemm->k, tiles, groups, shortest_part);
    return (SumSplit){without_empty_parts(gemm->k, parts), 1};
}

SumSplit split_for_gemv(const GpuLimits *limits, const KernelTile *tile,
                        const GpuProduct *product) {
    const Gemm gemm = gemm_with_few_columns(&product->gemm);
    const size_t tiles = divide_up(gemm.m, tile->rows) * gemm.batch;
    const size_t groups = limits->units * 1024 / tile->threads;
    const size_t parts = max_size(parts_for(gemm.k, tiles, groups, SHORTEST_GEMV_PART),
                                  divide_up(gemm.k, LONGEST_GEMV_PART));
    return (SumSplit){without_empty_parts(gemm.k, parts), tile->depth / tile->width};
}
