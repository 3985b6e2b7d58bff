// From embedded sources to compiled kernels, and from there to launches of bounded length.
#ifndef BACKENDS_GPU_KERNEL_H
#define BACKENDS_GPU_KERNEL_H

#include "backends/gpu/gpu.h"

#include <stdint.h>

typedef uint64_t Index;
#include "kernels/gpu/arguments.cl"

// The sizes that a kernel is compiled for: TILE_ROWS, TILE_COLUMNS, TILE_DEPTH, THREAD_ROWS,
// THREAD_COLUMNS, THREADS and WIDTH in its source.
typedef struct {
    unsigned rows, columns, depth;
    unsigned thread_rows, thread_columns;
    unsigned threads, width;
} KernelTile;

// Each is defined as 0 or 1 in the source, without the prefix.
enum {
    FLAG_A_ALONG_K = 1,
    FLAG_B_ALONG_K = 2,
    FLAG_CONVOLUTION = 4,
    FLAG_DEPTHWISE = 8,
    FLAG_CONSTANT_FILTER = 16
};

typedef struct {
    const char *file, *entry;
    Precision precision; // gives STORE_HALF, SUM_HALF and TENSOR_CORES
    KernelTile tile;
    unsigned flags;
    const char *arithmetic; // optional: a file that comes before `file`
} Recipe;

// The definitions, the prelude, the shared files and the recipe's own, from malloc.
char *recipe_source(const Recipe *recipe, const char *prelude, Error *error);

// Compiles a recipe once in a process. A kernel that is too large for the device fails with
// STATUS_UNSUPPORTED. After a failed build, the error names the file that holds the log.
bool kernel_build(GpuDevice *gpu, const Recipe *recipe, Kernel *kernel, Error *error);
bool kernel_is_built(const GpuDevice *gpu, const Recipe *recipe);

// What a trial launch of a built kernel showed. After a `refusal`, it no longer counts as built.
void kernel_note_start(GpuDevice *gpu, const Recipe *recipe, const Error *refusal);
bool kernel_has_started(const GpuDevice *gpu, const Recipe *recipe);

// For the kernels that have no tile to tune: sets the threads and the width that suit the device.
bool kernel_build_plain(GpuDevice *gpu, Recipe *recipe, Kernel *kernel, Error *error);

enum {
    TENSOR_WIDTH = 8, // lanes in a pack for tensor cores: a thread's part of 16 x 16 sums
    TENSOR_DEPTH = 16 // the terms that one of their instructions adds to each
};

// Lanes in a pack on this device.
unsigned kernel_width(const GpuDevice *gpu);

void kernels_discard(GpuDevice *gpu);

// Display watchdogs fire at 2 s. This leaves room for an estimate that is far off.
#define LAUNCH_SECONDS 0.1

enum {
    KERNEL_BUFFERS = 4
};

// Every kernel takes its buffers, one struct of numbers, and the index of its first group.
typedef struct {
    Kernel kernel;
    void *buffers[KERNEL_BUFFERS]; // NULL after the last
    KernelArgument numbers;
    size_t groups;
    double group_seconds; // the expected time of them all, over their number
} Launch;

// The groups that it takes to keep the device busy.
size_t launch_wave(const GpuDevice *gpu);

// Queues all the groups, in as many launches as LAUNCH_SECONDS calls for.
bool launch_all(GpuDevice *gpu, const Launch *launch, Error *error);
bool launch_part(GpuDevice *gpu, const Launch *launch, size_t first, size_t count, Error *error);

// Kernels count in elements.
static inline Index matrix_offset(Matrix matrix) {
    return matrix.start.offset / formats[matrix.format].bytes;
}

#endif
