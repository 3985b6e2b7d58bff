#include "backends/gpu/tsqr.h"

enum {
    WIDEST_LEAF = 64,
    // A GPU's thread holds 16 x 4 numbers, and at most a warp shares a column.
    THREAD_ROWS = 16,
    THREAD_COLUMNS = 4,
    MOST_PARTS = 32,
    PROCESSOR_ROWS = 512, // a block then stays in a core's own cache
    ROW_MULTIPLE = 16,    // of every vector's width
    FEWEST_CHILDREN = 4
};

static const double slowest_unit_flops = 2e9;

static KernelTile gpu_tile(unsigned columns, unsigned threads) {
    return (KernelTile){.rows = threads / (columns / THREAD_COLUMNS) * THREAD_ROWS,
                        .columns = columns,
                        .thread_rows = THREAD_ROWS,
                        .thread_columns = THREAD_COLUMNS,
                        .threads = threads,
                        .width = 4};
}

static KernelTile smaller_tile(const KernelTile *tile) {
    return gpu_tile((unsigned)max_size(tile->columns / 2, THREAD_COLUMNS), tile->threads / 2);
}

// One kernel serves every width on a processor, whose drivers are slow to compile.
static KernelTile first_tile(const GpuDevice *gpu, size_t panel_width) {
    if (gpu_is_processor(gpu)) {
        return (KernelTile){.rows = PROCESSOR_ROWS,
                            .columns = WIDEST_LEAF,
                            .thread_rows = PROCESSOR_ROWS,
                            .thread_columns = WIDEST_LEAF,
                            .threads = 1,
                            .width = untuned_width(gpu)};
    }
    unsigned columns = 2 * THREAD_COLUMNS;
    while (columns < min_size(panel_width, WIDEST_LEAF)) {
        columns *= 2;
    }
    const size_t threads = (size_t)columns / THREAD_COLUMNS * MOST_PARTS;
    KernelTile tile = gpu_tile(columns, (unsigned)min_size(threads, gpu->kernel_set->threads));
    while (tile.threads > gpu->limits.most_threads) {
        tile = smaller_tile(&tile);
    }
    return tile;
}

// With no part to do, the kernel touches nothing, and shows only whether the device starts it.
static bool can_launch(GpuDevice *gpu, const KernelSpec *spec, Error *error) {
    CompiledKernel *compiled = kernel_find(gpu, spec);
    if (!gpu->limits.may_refuse_launch || spec->tile.threads == 1 || compiled->has_launched) {
        return true;
    }
    const Backend *backend = gpu->device->backend;
    const TsqrArguments idle = {.part = TSQR_NOTHING};
    void *any;
    if (!backend->allocate(gpu->device, sizeof(float), &any, error)) {
        return false;
    }
    const KernelLaunch launch = {compiled->kernel, {any, any, any, any}, &idle, sizeof idle, 1, 0};
    gpu->on_trial = true;
    compiled->has_launched = launch_all(gpu, &launch, error);
    gpu->on_trial = false;
    backend->release(gpu->device, any, sizeof(float));
    return compiled->has_launched;
}

bool tsqr_build(GpuDevice *gpu, size_t panel_width, Format storage, Tsqr *tsqr, Error *error) {
    KernelTile *tile = &tsqr->tile;
    for (*tile = first_tile(gpu, panel_width);;) {
        const KernelSpec spec = {"kernels/gpu/tsqr.cl",
                                 "tsqr",
                                 "kernels/gpu/qr_block.cl",
                                 panel_width <= tile->columns ? storage : FORMAT_FP32,
                                 FORMAT_FP32,
                                 *tile,
                                 0};
        if (kernel_build(gpu, &spec, &tsqr->kernel, error) && can_launch(gpu, &spec, error)) {
            return true;
        }
        if (error->status != STATUS_UNSUPPORTED || tile->threads == 1) {
            return false;
        }
        *tile = smaller_tile(tile);
    }
}

// A GPU's group takes as long for few rows as for many. A processor's cores get equal shares.
static size_t block_rows(const GpuDevice *gpu, const Tsqr *tsqr, size_t rows, size_t square_rows) {
    size_t share = rows;
    if (gpu_is_processor(gpu)) {
        const size_t blocks = round_up(divide_up(rows, tsqr->tile.rows), gpu->limits.units);
        share = max_size(divide_up(rows, blocks), min_size(rows, FEWEST_CHILDREN * square_rows));
    }
    return min_size(round_up(share, ROW_MULTIPLE), tsqr->tile.rows);
}

static TsqrArguments arguments_of(const GpuDevice *gpu, const Tsqr *tsqr, const QrLeaf *leaf) {
    const Matrix panel = matrix_at(leaf->panel, leaf->first, leaf->first);
    const Matrix v = matrix_at(leaf->v, leaf->first, leaf->first);
    const size_t rows = leaf->rows - leaf->first;
    const size_t square_rows = round_up(leaf->width, tsqr->tile.width);
    const size_t block = block_rows(gpu, tsqr, rows, square_rows);
    TsqrArguments p = {.rows = rows,
                       .panel_offset = matrix_offset(panel),
                       .panel_stride = panel.column_stride,
                       .v_offset = matrix_offset(v),
                       .v_stride = v.column_stride,
                       .t_offset = matrix_offset(matrix_at(leaf->t, leaf->first, leaf->first)),
                       .t_stride = leaf->t.column_stride,
                       .tau_offset = matrix_offset(leaf->tau),
                       .width = (int)leaf->width,
                       .rows_above = (int)leaf->first,
                       .t_rows = (int)(leaf->t_rows - leaf->first),
                       .has_tau = leaf->tau.start.buffer != NULL,
                       .panel_aligned = matrix_is_aligned(panel, 1, tsqr->tile.width),
                       .v_aligned = matrix_is_aligned(v, 1, tsqr->tile.width),
                       .block_rows = (int)block,
                       .square_rows = (int)square_rows,
                       .children = (unsigned)(block / square_rows),
                       .bottom_nodes = (unsigned)divide_up(rows, block),
                       .nodes = 1};
    for (size_t size = p.bottom_nodes; size > 1; size = divide_up(size, p.children)) {
        p.nodes += (unsigned)size;
    }
    return p;
}

size_t tsqr_workspace_bytes(const GpuDevice *gpu, const Tsqr *tsqr, const QrLeaf *leaf) {
    const TsqrArguments p = arguments_of(gpu, tsqr, leaf);
    const size_t rows = p.nodes * (size_t)p.block_rows + TSQR_SQUARES * (size_t)p.square_rows;
    return rows * leaf->width * sizeof(float);
}

bool tsqr_run(GpuDevice *gpu, const Tsqr *tsqr, const QrLeaf *leaf, Address workspace,
              Error *error) {
    TsqrArguments p = arguments_of(gpu, tsqr, leaf);
    p.tree_offset = workspace.offset / sizeof(float);
    void *panel = leaf->panel.start.buffer; // also for a missing tau: some drivers refuse NULL
    const double flops = 4.0 * p.block_rows * p.width * p.width;
    KernelLaunch launch = {.kernel = tsqr->kernel,
                           .buffers = {panel, leaf->v.start.buffer,
                                       p.has_tau ? leaf->tau.start.buffer : panel,
                                       workspace.buffer},
                           .numbers = &p,
                           .number_bytes = sizeof p,
                           .group_seconds = flops / slowest_unit_flops / (double)gpu->limits.units};
    p.part = TSQR_FACTOR;
    for (p.level_size = p.bottom_nodes; p.level_start < p.nodes;) {
        launch.groups = p.level_size;
        if (!launch_all(gpu, &launch, error)) {
            return false;
        }
        p.level_start += p.level_size;
        p.level_below = p.level_size;
        p.level_size = (unsigned)divide_up(p.level_size, p.children);
    }
    p.part = TSQR_SPREAD;
    launch.groups = p.bottom_nodes;
    return launch_all(gpu, &launch, error);
}
