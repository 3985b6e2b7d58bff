#include "backends/gpu/reflect.h"

static const double slowest_core_flops = 1e10;

static KernelTile tile_of(const GpuDevice *gpu) {
    const unsigned lanes = untuned_width(gpu);
    return (KernelTile){.rows = QR_WIDEST_PANEL,
                        .columns = 96,
                        .depth = 512,
                        .thread_rows = 2 * lanes,
                        .thread_columns = 6,
                        .threads = 1,
                        .width = lanes};
}

bool reflect_build(GpuDevice *gpu, Precision precision, GpuKernel *kernel, Error *error) {
    const KernelSpec spec = {
        gpu->kernel_set->reflect_file, "reflect", .storage = precisions[precision].input,
        .accumulator = precisions[precision].accumulator, .tile = tile_of(gpu)};
    return kernel_build(gpu, &spec, kernel, error);
}

bool reflect_run(GpuDevice *gpu, GpuKernel kernel, const QrReflection *update, Error *error) {
    const KernelTile tile = tile_of(gpu);
    const Gemm *last = &update->steps[2];
    const Matrix t = update->steps[1].a;
    // Equal shares, and as many for each core.
    const size_t shares = round_up(divide_up(last->n, tile.columns), gpu->limits.units);
    const size_t group_columns = round_up(divide_up(last->n, shares), tile.thread_columns);
    const ReflectArguments p = {.rows = last->m,
                                .columns = last->n,
                                .v_offset = matrix_offset(last->a),
                                .v_stride = last->a.column_stride,
                                .t_offset = matrix_offset(t),
                                .t_stride = t.column_stride,
                                .c_offset = matrix_offset(last->c),
                                .c_stride = last->c.column_stride,
                                .width = (int)last->k,
                                .group_columns = (int)group_columns};
    const double flops = 4.0 * (double)last->m * (double)(last->k * group_columns);
    const KernelLaunch launch = {.kernel = kernel,
                                 .buffers = {last->a.start.buffer, last->c.start.buffer},
                                 .numbers = &p,
                                 .number_bytes = sizeof p,
                                 .groups = divide_up(last->n, group_columns),
                                 .group_seconds =
                                     flops / slowest_core_flops / (double)gpu->limits.units};
    return launch_all(gpu, &launch, error);
}
