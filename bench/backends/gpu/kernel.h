// From embedded sources to compiled kernels, and from there to launches of bounded length.
#ifndef BACKENDS_GPU_KERNEL_H
#define BACKENDS_GPU_KERNEL_H

#include "backends/gpu/gpu.h"

typedef uint64_t Index;
#include "kernels/gpu/arguments.cl"

// All that a kernel's source is made from.
typedef struct {
    const char *file, *entry;
    const char *arithmetic; // optional: a file that comes before `file`
    Format storage, accumulator;
    KernelTile tile;
    unsigned flags;
} KernelSpec;

// Failures are kept too, so that a broken kernel is compiled only once.
typedef struct CompiledKernel {
    KernelSpec spec;
    GpuKernel kernel;
    Error failure; // STATUS_OK: none
    bool has_launched;
} CompiledKernel;

// The definitions, the prelude, the shared files and the kernel's own, from malloc.
char *kernel_source(const KernelSpec *spec, const char *prelude, Error *error);

// Compiles a kernel once in a process. One that is too large for the device fails with
// STATUS_UNSUPPORTED. After a failed build, the error names the file that holds the log.
bool kernel_build(GpuDevice *gpu, const KernelSpec *spec, GpuKernel *kernel, Error *error);

// Lanes in a vector of the kernels that have no tile to tune, tensor cores aside.
static inline unsigned untuned_width(const GpuDevice *gpu) {
    return gpu_is_processor(gpu) ? processor_lanes(&gpu->limits) : 4;
}

// For the kernels that have no tile to tune: sets the threads and the width that suit the device.
bool kernel_build_untuned(GpuDevice *gpu, KernelSpec *spec, GpuKernel *kernel, Error *error);

// NULL before its first build. The next build of another kernel may move it.
CompiledKernel *kernel_find(const GpuDevice *gpu, const KernelSpec *spec);

// Display watchdogs fire at 2 s. This leaves room for an estimate that is far off.
#define LAUNCH_SECONDS 0.1

// Every kernel takes its buffers, one struct of numbers, and the index of its first group.
typedef struct {
    GpuKernel kernel;
    void *buffers[KERNEL_BUFFERS]; // NULL after the last
    const void *numbers;
    size_t number_bytes;
    size_t groups;
    double group_seconds; // the expected time of them all, over their number
} KernelLaunch;

// The groups that it takes to keep the device busy.
size_t launch_wave(const GpuDevice *gpu);

// Queues all the groups, in as many launches as LAUNCH_SECONDS calls for.
bool launch_all(GpuDevice *gpu, const KernelLaunch *launch, Error *error);
bool launch_part(GpuDevice *gpu, const KernelLaunch *launch, size_t first, size_t count,
                 Error *error);

// Kernels count in elements.
static inline Index matrix_offset(Matrix matrix) {
    return matrix.start.offset / formats[matrix.format].bytes;
}

// Whether each of its columns starts at a multiple of `width`.
static inline bool matrix_is_aligned(Matrix matrix, size_t batch, size_t width) {
    const size_t batch_stride = batch > 1 ? matrix.batch_stride : 0;
    return (matrix_offset(matrix) | matrix.column_stride | batch_stride) % width == 0;
}

#endif
