#include "backends/gpu/product.h"

#include "support/text.h"

#include <stdlib.h>

enum {
    LONGEST_SIDE = 1 << 30, // so that the sum of two fits an int
    TERM_MULTIPLE = 256     // of every tile's depth
};

static GpuProduct convolution_of(const Job *job) {
    const ConvShape *conv = &job->shape.conv;
    const Format format = precisions[job->precision].input;
    const Format output = precisions[job->precision].output;
    const size_t filters = conv->k / conv->groups;
    const size_t channels = conv->c / conv->groups;
    const size_t terms = conv->r * conv->s * channels;
    const size_t pixels = conv->n * conv_out_h(conv) * conv_out_w(conv);
    const bool pointwise = conv->r * conv->s * conv->groups == 1 && conv->stride_h == 1 &&
                           conv->stride_w == 1 &&
                           conv->pad_top + conv->pad_left + conv->pad_bottom + conv->pad_right == 0;
    return (GpuProduct){.gemm = {.precision = job->precision,
                                 .m = filters,
                                 .n = pixels,
                                 .k = terms,
                                 .batch = conv->groups,
                                 .transpose_a = true,
                                 .alpha = 1,
                                 .a = {job->inputs[1], format, terms, filters * terms},
                                 .b = {job->inputs[0], format, conv->c, channels},
                                 .c = {job->outputs[0], output, conv->k, filters}},
                        .is_convolution = true,
                        .unfolds = !pointwise,
                        .conv = *conv};
}

GpuProduct gpu_product_of(const Job *job) {
    switch (job->shape.workload) {
    case WORKLOAD_GEMM:
        return (GpuProduct){.gemm = job_gemm(job)};
    case WORKLOAD_CONV:
        return convolution_of(job);
    case WORKLOAD_QR:
    case WORKLOAD_COUNT:
        break;
    }
    abort(); // no back end gives our product routines another workload
}

static bool fits_coordinates(const GpuProduct *product) {
    const ConvShape *conv = &product->conv;
    const size_t height = conv->h + conv->pad_top + conv->pad_bottom;
    const size_t width = conv->w + conv->pad_left + conv->pad_right;
    const size_t steps = conv->stride_h | conv->stride_w | conv->dilation_h | conv->dilation_w;
    const double window_pixels = (double)((conv->r - 1) * conv->dilation_h) * (double)conv->w +
                                 (double)((conv->s - 1) * conv->dilation_w + 1);
    return (height | width | steps | conv->c | conv->k | product->gemm.k) < LONGEST_SIDE &&
           product->gemm.n <= INT32_MAX && window_pixels * (double)conv->c <= UINT32_MAX;
}

bool gpu_product_check(const GpuProduct *product, Error *error) {
    const Gemm *gemm = &product->gemm;
    if (divide_up(gemm->m, 4) * divide_up(gemm->n, 4) * gemm->batch > UINT32_MAX) {
        return fail_as(error, STATUS_UNSUPPORTED, "the result has more than 2^32 tiles");
    }
    return !product->is_convolution || fits_coordinates(product) ||
           fail_as(error, STATUS_UNSUPPORTED,
                   "a convolution must have sides below 2^30, fewer than 2^31 output pixels, and "
                   "a window that spans fewer than 2^32 numbers");
}

KernelSpec choice_spec(const GpuProduct *product, const KernelChoice *choice) {
    const KernelFamily *family = choice->family;
    const PrecisionInfo *precision = &precisions[product->gemm.precision];
    const unsigned flags = (product->gemm.transpose_a ? FLAG_A_ALONG_K : 0) |
                           (product->gemm.transpose_b ? 0 : FLAG_B_ALONG_K) |
                           (product->unfolds ? FLAG_CONVOLUTION : 0) |
                           (product_is_depthwise(product) ? FLAG_DEPTHWISE : 0) |
                           FLAG_CONSTANT_FILTER | FLAG_TENSOR_CORES;
    return (KernelSpec){
        family->file,           family->entry, family->arithmetic,      precision->input,
        precision->accumulator, *choice->tile, flags & family->variants};
}

bool choice_build(GpuDevice *gpu, const GpuProduct *product, KernelChoice *choice, Error *error) {
    const KernelSpec spec = choice_spec(product, choice);
    return kernel_build(gpu, &spec, &choice->kernel, error);
}

LaunchGrid gpu_product_grid(const GpuDevice *gpu, const GpuProduct *product,
                            const KernelChoice *choice) {
    const Gemm *gemm = &product->gemm;
    const KernelFamily *family = choice->family;
    const size_t m = family->is_direct ? product->conv.k : gemm->m;
    const size_t batch = family->is_direct ? 1 : gemm->batch;
    const GroupTileSize tile = family->group_tile
                                   ? family->group_tile(&gpu->limits, choice->tile, product)
                                   : (GroupTileSize){choice->tile->rows, choice->tile->columns};
    const size_t groups = divide_up(m, tile.rows) * divide_up(gemm->n, tile.columns) * batch;
    const double work = 2.0 * (double)groups * (double)(tile.rows * tile.columns) * (double)gemm->k;
    return (LaunchGrid){m, batch, tile, groups, work};
}

static double expected_seconds(const LaunchGrid *grid, const KernelChoice *choice) {
    return choice->rate > 0 ? grid->work / choice->rate : 0;
}

// All of them, unless a single wave of groups would already run for too long.
static size_t terms_at_a_time(const GpuDevice *gpu, const GpuProduct *product,
                              const KernelChoice *choice, const LaunchGrid *grid) {
    const size_t k = product->gemm.k;
    if (!choice->family->carries) {
        return k;
    }
    const size_t wave = min_size(launch_wave(gpu), grid->groups);
    const double seconds = expected_seconds(grid, choice) * (double)wave / (double)grid->groups;
    const size_t pieces = seconds > 2 * LAUNCH_SECONDS ? (size_t)(seconds / LAUNCH_SECONDS) : 1;
    return min_size(min_size(round_up(divide_up(k, pieces), TERM_MULTIPLE), LONGEST_SIDE), k);
}

size_t gpu_product_workspace(const GpuDevice *gpu, const GpuProduct *product,
                             const KernelChoice *choice) {
    if (choice->family->is_direct) {
        return product_filter_bytes(product);
    }
    const LaunchGrid grid = gpu_product_grid(gpu, product, choice);
    if (terms_at_a_time(gpu, product, choice, &grid) == product->gemm.k) {
        return 0;
    }
    return min_size(launch_wave(gpu), grid.groups) * grid.tile.rows * grid.tile.columns *
           product_accumulator_bytes(product);
}

static Matrix direct_filters(const GpuProduct *product, Address workspace) {
    return (Matrix){workspace, product->gemm.a.format, round_up(product->conv.k, FILTER_MULTIPLE),
                    0};
}

bool gpu_product_prepare(GpuDevice *gpu, const GpuProduct *product, const KernelChoice *choice,
                         Address workspace, Error *error) {
    if (!choice->family->is_direct) {
        return true;
    }
    BlockCopy transpose = {product->conv.k, product->gemm.k, product->gemm.a,
                           direct_filters(product, workspace)};
    transpose.from.column_stride = 1;
    return gpu->device->backend->fill(gpu->device, workspace, 0, product_filter_bytes(product),
                                      error) &&
           block_copy(gpu, &transpose, product->gemm.k, error);
}

static bool is_aligned(Matrix matrix, size_t batch, size_t width) {
    return (matrix_offset(matrix) | matrix.column_stride | (batch > 1 ? matrix.batch_stride : 0)) %
               width ==
           0;
}

static void describe_image(const GpuProduct *product, ProductArguments *p) {
    const ConvShape *conv = &product->conv;
    p->unfolds = product->unfolds;
    p->height = (int)conv->h;
    p->width = (int)conv->w;
    p->out_height = (int)conv_out_h(conv);
    p->out_width = (int)conv_out_w(conv);
    p->filter_height = (int)conv->r;
    p->filter_width = (int)conv->s;
    p->group_channels = (int)(conv->c / conv->groups);
    p->group_filters = (int)(conv->k / conv->groups);
    p->stride_y = (int)conv->stride_h;
    p->stride_x = (int)conv->stride_w;
    p->dilation_y = (int)conv->dilation_h;
    p->dilation_x = (int)conv->dilation_w;
    p->pad_top = (int)conv->pad_top;
    p->pad_left = (int)conv->pad_left;
    p->tap_step_y = (unsigned)(conv->dilation_h * conv->w * conv->c);
    p->tap_step_x = (unsigned)(conv->dilation_w * conv->c);
}

static ProductArguments arguments_of(const Gemm *gemm, const LaunchGrid *grid, size_t width) {
    return (ProductArguments){.m = grid->m,
                              .n = gemm->n,
                              .k = gemm->k,
                              .a_offset = matrix_offset(gemm->a),
                              .a_stride = gemm->a.column_stride,
                              .a_batch_stride = gemm->a.batch_stride,
                              .b_offset = matrix_offset(gemm->b),
                              .b_stride = gemm->b.column_stride,
                              .b_batch_stride = gemm->b.batch_stride,
                              .c_offset = matrix_offset(gemm->c),
                              .c_stride = gemm->c.column_stride,
                              .c_batch_stride = gemm->c.batch_stride,
                              .last_term = gemm->k,
                              .tile_rows = (unsigned)grid->tile.rows,
                              .tile_columns = (unsigned)grid->tile.columns,
                              .row_tiles = (unsigned)divide_up(grid->m, grid->tile.rows),
                              .column_tiles = (unsigned)divide_up(gemm->n, grid->tile.columns),
                              .alpha = gemm->alpha,
                              .beta = gemm->beta,
                              .a_along_k = gemm->transpose_a,
                              .b_along_k = !gemm->transpose_b,
                              .a_aligned = is_aligned(gemm->a, grid->batch, width),
                              .b_aligned = is_aligned(gemm->b, grid->batch, width),
                              .c_aligned = is_aligned(gemm->c, grid->batch, width)};
}

// One wave after another, each in pieces. The accumulators go on exactly where they stopped.
static bool run_in_pieces(GpuDevice *gpu, KernelLaunch *launch, ProductArguments *p, size_t terms,
                          Error *error) {
    const size_t wave = launch_wave(gpu);
    launch->group_seconds *= (double)terms / (double)p->k;
    for (size_t first = 0; first < launch->groups; first += wave) {
        for (p->first_term = 0; p->first_term < p->k; p->first_term += terms) {
            p->last_term = min_size(p->first_term + terms, p->k);
            if (!launch_part(gpu, launch, first, min_size(wave, launch->groups - first), error)) {
                return false;
            }
        }
    }
    return true;
}

bool gpu_product_run(GpuDevice *gpu, const GpuProduct *product, const KernelChoice *choice,
                     Address workspace, Error *error) {
    const LaunchGrid grid = gpu_product_grid(gpu, product, choice);
    const size_t width = choice->tile->width;
    Gemm gemm = product->gemm;
    if (choice->family->is_direct) {
        gemm.a = direct_filters(product, workspace);
    }
    ProductArguments p = arguments_of(&gemm, &grid, width);
    if (product->is_convolution) {
        describe_image(product, &p);
    }
    // Some drivers refuse a null buffer, so C stands in for a carry that is not used.
    void *c = gemm.c.start.buffer;
    KernelLaunch launch = {
        choice->kernel, {gemm.a.start.buffer, gemm.b.start.buffer, c, c},     &p, sizeof p,
        grid.groups,    expected_seconds(&grid, choice) / (double)grid.groups};
    const size_t terms = terms_at_a_time(gpu, product, choice, &grid);
    if (terms == gemm.k) {
        return launch_all(gpu, &launch, error);
    }
    launch.buffers[3] = workspace.buffer;
    p.carry_offset = workspace.offset / (width * product_accumulator_bytes(product));
    return run_in_pieces(gpu, &launch, &p, terms, error);
}

KernelName choice_name(const KernelChoice *choice) {
    const KernelTile *tile = choice->tile;
    KernelName name;
    text_format(name.text, sizeof name.text, "%s %ux%ux%u registers=%ux%u threads=%u lanes=%u",
                choice->family->name, tile->rows, tile->columns, tile->depth, tile->thread_rows,
                tile->thread_columns, tile->threads, tile->width);
    return name;
}

// The kernel copies between fp32 and one other format. Copies within fp32 borrow that of fp16.
bool block_copy_build(GpuDevice *gpu, const BlockCopy *copy, GpuKernel *kernel, Error *error) {
    const Format other = copy->from.format == FORMAT_FP32 ? copy->to.format : copy->from.format;
    if (copy->to.format != FORMAT_FP32 && copy->to.format != other) {
        return fail(error, "no kernel copies %s to %s", formats[other].name,
                    formats[copy->to.format].name);
    }
    KernelSpec spec = {"kernels/gpu/copy.cl", "copy", .accumulator = FORMAT_FP32,
                       .storage = other == FORMAT_FP32 ? FORMAT_FP16 : other};
    return kernel_build_untuned(gpu, &spec, kernel, error);
}

bool block_copy(GpuDevice *gpu, const BlockCopy *copy, size_t from_row_stride, Error *error) {
    const double slowest_rate = 2e8; // elements a second
    const CopyArguments p = {.rows = copy->rows,
                             .group_rows = 4096,
                             .from_offset = matrix_offset(copy->from),
                             .from_row_stride = from_row_stride,
                             .from_stride = copy->from.column_stride,
                             .to_offset = matrix_offset(copy->to),
                             .to_stride = copy->to.column_stride,
                             .from_stored = copy->from.format != FORMAT_FP32,
                             .to_stored = copy->to.format != FORMAT_FP32};
    KernelLaunch launch = {.buffers = {copy->from.start.buffer, copy->to.start.buffer},
                           .numbers = &p,
                           .number_bytes = sizeof p,
                           .groups = divide_up(p.rows, p.group_rows) * copy->columns,
                           .group_seconds = (double)min_size(p.rows, p.group_rows) / slowest_rate};
    return block_copy_build(gpu, copy, &launch.kernel, error) && launch_all(gpu, &launch, error);
}
