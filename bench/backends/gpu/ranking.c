#include "backends/gpu/ranking.h"

#include "backends/gpu/cache.h"
#include "core/random.h"

#include <math.h>

// In multiply-adds of one unit, for each term. It only has to tell the hopeless from the rest.
static double guess_cost(const GpuDevice *gpu, const GpuProduct *product,
                         const KernelChoice *choice) {
    if (choice->family->is_thin) {
        return 0; // beside which every other is hopeless
    }
    const KernelTile *tile = choice->tile;
    const LaunchGrid grid = gpu_product_grid(gpu, product, choice);
    const double outputs = (double)tile->rows * tile->columns;
    const double operand_loads = 2.0 / tile->thread_rows + 2.0 / tile->thread_columns;
    const double idle_lanes = tile->threads < 32 ? 32.0 / tile->threads : 1;
    const double fetches = 16.0 * (tile->rows + tile->columns);
    const double group = (outputs * (1 + operand_loads) + fetches) * idle_lanes;
    // With too few threads on a unit, each waits out its own latencies.
    const double alone = group * 256 / tile->threads;
    return fmax(alone, group * (double)divide_up(grid.groups, gpu->limits.units));
}

static void insert(KernelRanking *ranking, KernelChoice choice, double cost) {
    size_t place = ranking->count++;
    for (; place > 0 && ranking->costs[place - 1] > cost; place--) {
        ranking->choices[place] = ranking->choices[place - 1];
        ranking->costs[place] = ranking->costs[place - 1];
    }
    ranking->choices[place] = choice;
    ranking->costs[place] = cost;
}

void ranking_make(const GpuDevice *gpu, const GpuProduct *product, KernelRanking *ranking) {
    ranking->count = 0;
    for (const KernelFamily *const *next = gpu->kernel_set->families; *next; next++) {
        const KernelFamily *family = *next;
        for (size_t i = 0; i < family->tile_count && ranking->count < MOST_CANDIDATES; i++) {
            const KernelTile *tile = &family->tiles[i];
            if (tile->threads <= gpu->limits.most_threads &&
                gpu_offers(gpu, family, tile, product)) {
                const KernelChoice choice = choice_of(gpu, product, family, tile);
                insert(ranking, choice, family->sample ? 1 : guess_cost(gpu, product, &choice));
            }
        }
        if (family->sample && ranking->count > 0) {
            return;
        }
    }
}

// Numbers are counted and not bytes, so that every precision is searched or none.
bool ranking_is_tiny(const GpuDevice *gpu, const GpuProduct *product,
                     const KernelRanking *ranking) {
    const double flops_per_number = gpu_is_processor(gpu) ? 0 : 32; // in the time to move one
    const Gemm *gemm = &product->gemm;
    const Shape shape =
        product->is_convolution
            ? (Shape){.workload = WORKLOAD_CONV, .conv = product->conv}
            : (Shape){.workload = WORKLOAD_GEMM,
                      .gemm = {.m = gemm->m, .n = gemm->n, .k = gemm->k, .batch = gemm->batch}};
    return fmax(gpu_product_grid(gpu, product, &ranking->choices[0]).work,
                flops_per_number * (double)shape_elements(&shape)) < gpu->kernel_set->tiny_flops;
}

// About half, with the same remainder by 8: that decides whether loads are aligned.
static bool shorten(size_t *length, size_t least) {
    if (*length < 2 * least) {
        return false;
    }
    *length = *length / 16 * 8 + *length % 8;
    return true;
}

static bool halve_count(size_t *count) {
    const bool several = *count > 1;
    *count = divide_up(*count, 2);
    return several;
}

static bool trim_outputs(GemmShape *gemm) {
    return halve_count(&gemm->batch) || shorten(gemm->m > gemm->n ? &gemm->m : &gemm->n, 16);
}

// Short sums would favour tiles that start and end cheaply, and few outputs would favour small
// ones. So outputs go first, but only while four of the largest tiles are left for every unit.
static bool trim_gemm(const GpuDevice *gpu, GemmShape *gemm) {
    const double tiles = (double)gemm->m * (double)gemm->n * (double)gemm->batch / (128 * 128);
    return (tiles < 8 * (double)gpu->limits.units && shorten(&gemm->k, 256)) || trim_outputs(gemm);
}

// Up to eight of the largest tiles on every unit, with 2048 terms.
static bool is_too_large(const GpuDevice *gpu, const Shape *shape) {
    return shape_flops(shape) > 0x1p29 * (double)gpu->limits.units ||
           shape_elements(shape) > max_size(gpu->limits.units, 8) << 18;
}

// It is timed in as many parts as the product has.
static Shape gemm_sample(const GpuDevice *gpu, const Gemm *gemm, size_t parts) {
    Shape shape = {
        .workload = WORKLOAD_GEMM,
        .gemm = {gemm->m, gemm->n, gemm->k, gemm->batch, gemm->transpose_a, gemm->transpose_b}};
    while (shorten(&shape.gemm.k, 2048 * max_size(parts, 1))) {
    }
    while (is_too_large(gpu, &shape) && trim_gemm(gpu, &shape.gemm)) {
    }
    return shape;
}

static bool trim_image(ConvShape *conv) {
    if (halve_count(&conv->n)) {
        return true;
    }
    const bool tall = conv_out_h(conv) >= conv_out_w(conv);
    size_t *side = tall ? &conv->h : &conv->w;
    const size_t spare =
        tall ? conv_out_h(conv) / 2 * conv->stride_h : conv_out_w(conv) / 2 * conv->stride_w;
    const size_t cut = min_size(spare, *side - 1);
    *side -= cut;
    return cut > 0;
}

// It stays as grouped as it was, so that the same kernels suit.
static bool trim_filters(ConvShape *conv) {
    size_t channels = conv->c / conv->groups;
    size_t filters = conv->k / conv->groups;
    const bool trimmed =
        shorten(&conv->groups, 16) || shorten(&channels, 64) || shorten(&filters, 128);
    conv->c = channels * conv->groups;
    conv->k = filters * conv->groups;
    return trimmed;
}

static Shape conv_sample(const GpuDevice *gpu, const ConvShape *conv) {
    enum {
        MOST_WEIGHTS = 1 << 19,
        LEAST_PIXELS = 512 // with fewer, a narrow tile would win
    };
    Shape shape = {.workload = WORKLOAD_CONV, .conv = *conv};
    ConvShape *sample = &shape.conv;
    while (shape_operands(&shape).inputs[1] > MOST_WEIGHTS && trim_filters(sample)) {
    }
    while (is_too_large(gpu, &shape) &&
           sample->n * conv_out_h(sample) * conv_out_w(sample) >= (size_t)2 * LEAST_PIXELS &&
           trim_image(sample)) {
    }
    return shape;
}

Shape ranking_sample(const GpuDevice *gpu, const GpuProduct *product,
                     const KernelRanking *ranking) {
    if (ranking->choices[0].family->sample) {
        return *ranking->choices[0].family->sample;
    }
    return product->is_convolution ? conv_sample(gpu, &product->conv)
                                   : gemm_sample(gpu, &product->gemm, ranking->choices[0].parts);
}

// Powers of two up to 128, where tiles are as large as the sides, and of four from there.
static uint64_t size_class(size_t length) {
    uint64_t bound = 4;
    while (bound < length) {
        bound *= bound < 128 ? 2 : 4;
    }
    return bound;
}

uint64_t ranking_key(const GpuDevice *gpu, const GpuProduct *product,
                     const KernelRanking *ranking) {
    uint64_t key = 0;
    for (size_t i = 0; i < ranking->count; i++) { // a sum, since their order is not to count
        const KernelChoice *choice = &ranking->choices[i];
        const uint64_t tile = (uint64_t)(choice->tile - choice->family->tiles);
        key +=
            random_bits(cache_hash(tile, choice->family->name), choice_spec(product, choice).flags);
    }
    const Job job = {.shape = ranking_sample(gpu, product, ranking)};
    const Gemm sample = gpu_product_of(&job).gemm;
    const uint64_t parts[] = {product->gemm.precision,      size_class(sample.m),
                              size_class(sample.n),         size_class(max_size(sample.k, 64)),
                              size_class(4 * sample.batch), ranking->choices[0].parts > 1};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        key = random_bits(key, parts[i]);
    }
    return key;
}
