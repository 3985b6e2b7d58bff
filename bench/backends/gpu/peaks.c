// A device's peak arithmetic and bandwidth, and the sweep that empties its caches.
#include "backends/gpu/kernel.h"

#include "support/clock.h"

#include <math.h>

// Its bytes make a small, ordinary number in every format.
static const unsigned char filling = 0x3c;

static bool time_launch(GpuDevice *gpu, const KernelLaunch *launch, double *seconds, Error *error) {
    const Backend *backend = gpu->device->backend;
    return backend->start_timer(gpu->device, error) && launch_all(gpu, launch, error) &&
           backend->stop_timer(gpu->device, seconds, error);
}

// A GPU needs a while under load to raise its clocks, and noise only ever adds time.
static bool least_time(GpuDevice *gpu, const KernelLaunch *launch, double *least, Error *error) {
    const double end = clock_seconds() + 0.25;
    *least = INFINITY;
    for (int run = 0; run < 3 || clock_seconds() < end; run++) {
        double seconds;
        if (!time_launch(gpu, launch, &seconds, error)) {
            return false;
        }
        *least = fmin(*least, seconds);
    }
    return true;
}

static bool filled_buffer(Device *device, size_t bytes, void **buffer, Error *error) {
    void *fresh;
    if (!device->backend->allocate(device, bytes, &fresh, error)) {
        return false;
    }
    if (!device->backend->fill(device, (Address){fresh, 0}, filling, bytes, error)) {
        device->backend->release(device, fresh, bytes);
        return false;
    }
    *buffer = fresh;
    return true;
}

// Starts small, since half arithmetic may run at a 64th of the rate that one would expect.
static bool calibrate_steps(GpuDevice *gpu, const KernelLaunch *launch, PeakArguments *p,
                            Error *error) {
    double seconds;
    if (!time_launch(gpu, launch, &seconds, error)) { // some drivers compile at the first launch
        return false;
    }
    for (; p->steps < 1 << 28; p->steps *= 2) {
        double again;
        if (!time_launch(gpu, launch, &seconds, error) ||
            !time_launch(gpu, launch, &again, error)) {
            return false;
        }
        if (fmin(seconds, again) > 0.008) {
            break;
        }
    }
    return true;
}

bool gpu_measure_gflops(Device *device, Precision precision, double *gflops, Error *error) {
    const Capability *capability = &device->capabilities[precision];
    if (capability->arithmetic == ARITHMETIC_NONE) {
        return fail_because(error, REASON_NO_PRECISION, "%s", capability->notes);
    }
    GpuDevice *gpu = gpu_of(device);
    const bool is_tensor = precisions[precision].needs_tensor_cores;
    // Nothing is widened here, so precisions that multiply alike have one kernel.
    KernelSpec spec = {"kernels/gpu/peaks.cl",
                       "arithmetic",
                       .storage = precisions[precision].multiplication,
                       .accumulator = precisions[precision].accumulator,
                       .tile = {.depth = gpu_is_processor(gpu) || is_tensor ? 2 : 16,
                                .thread_columns = gpu_is_processor(gpu) ? 12 : 4},
                       .flags = is_tensor ? FLAG_TENSOR_CORES : 0};
    const KernelTile *tile = &spec.tile;
    PeakArguments p = {.steps = 1, .factor = 0.75F, .addend = 0.3F};
    KernelLaunch launch = {.numbers = &p, .number_bytes = sizeof p, .groups = 6 * launch_wave(gpu)};
    if (!kernel_build_untuned(gpu, &spec, &launch.kernel, error)) {
        return false;
    }
    const size_t lanes = (size_t)tile->thread_columns * tile->threads * tile->width;
    if (!filled_buffer(device, lanes * sizeof(float), &launch.buffers[0], error)) {
        return false;
    }
    double seconds;
    const bool measured =
        calibrate_steps(gpu, &launch, &p, error) && least_time(gpu, &launch, &seconds, error);
    if (measured) {
        const size_t terms = (size_t)tile->depth * (is_tensor ? TENSOR_DEPTH : 1);
        *gflops = 2e-9 * (double)(launch.groups * lanes * terms) * (double)p.steps / seconds;
    }
    device->backend->release(device, launch.buffers[0], lanes * sizeof(float));
    return measured;
}

// Far larger than the caches. Drivers of separate cards often report only their first level.
static size_t sweep_size(const GpuDevice *gpu) {
    const Device *device = gpu->device;
    const size_t least = (device->info.shares_host_memory ? 64 : 256) * MIB;
    const size_t most = min_size(device->largest_buffer, device->info.memory_bytes / 8);
    const size_t wanted = min_size(max_size(4 * gpu->limits.cache_bytes, least), 1024 * MIB);
    return max_size(min_size(wanted, most) / MIB, 1) * MIB;
}

static bool plan_sweep(GpuDevice *gpu, PeakArguments *p, KernelLaunch *launch, Error *error) {
    const double slowest_rate = 4e9; // bytes a second
    KernelSpec spec = {"kernels/gpu/peaks.cl", "bandwidth", .storage = FORMAT_FP32,
                       .accumulator = FORMAT_FP32,
                       .tile = {.thread_columns = gpu_is_processor(gpu) ? 8 : 4}};
    *launch = (KernelLaunch){.numbers = p, .number_bytes = sizeof *p};
    gpu->sweep_bytes = sweep_size(gpu);
    if (!kernel_build_untuned(gpu, &spec, &launch->kernel, error) ||
        (!gpu->sweep && !filled_buffer(gpu->device, gpu->sweep_bytes, &gpu->sweep, error))) {
        return false;
    }
    const KernelTile *tile = &spec.tile;
    const size_t group_bytes = tile->threads == 1 ? MIB : MIB / 16;
    const size_t step_bytes = sizeof(float) * tile->thread_columns * tile->threads * tile->width;
    *p = (PeakArguments){.steps = group_bytes / step_bytes, .factor = 1};
    launch->buffers[0] = gpu->sweep;
    launch->groups = gpu->sweep_bytes / group_bytes;
    launch->group_seconds = (double)group_bytes / slowest_rate / (double)gpu->limits.units;
    return true;
}

bool gpu_measure_gbps(Device *device, double *gbps, Error *error) {
    GpuDevice *gpu = gpu_of(device);
    PeakArguments p;
    KernelLaunch launch;
    double seconds;
    if (!plan_sweep(gpu, &p, &launch, error) || !least_time(gpu, &launch, &seconds, error)) {
        return false;
    }
    *gbps = 1e-9 * (double)gpu->sweep_bytes / seconds;
    return true;
}

// No driver can flush a given buffer, so every unit reads other data until it is gone.
bool gpu_evict(Device *device, void *const *buffers, const size_t *bytes, size_t count,
               Error *error) {
    (void)buffers;
    (void)bytes;
    (void)count;
    PeakArguments p;
    KernelLaunch launch;
    return plan_sweep(gpu_of(device), &p, &launch, error) &&
           launch_all(gpu_of(device), &launch, error);
}
