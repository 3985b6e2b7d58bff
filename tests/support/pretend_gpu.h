// A GPU in name only, for tests of what the host decides. It does GEMM in plain C, and its clock
// moves by whatever the test says that a tile's work costs.
#ifndef TESTS_SUPPORT_PRETEND_GPU_H
#define TESTS_SUPPORT_PRETEND_GPU_H

#include "backends/gpu/kernel.h"

typedef struct {
    GpuDevice gpu;
    Device device;

    // For the test to set. The functions are optional.
    double rate;                                // flops a second
    double (*slowness)(const KernelTile *tile); // divides it
    bool (*is_wrong)(const KernelTile *tile);   // in one output
    bool (*fails_to_build)(const KernelTile *tile);
    bool (*fails_to_start)(const KernelTile *tile);
    float (*step)(float a, float b, float sum); // one multiply-add
    size_t most_threads;                        // that a compiled kernel allows
    bool only_counts;                           // no arithmetic, and no buffer is touched

    // What it has seen.
    size_t compiles, launches, buffers;
    double work; // flops, in whole tiles
    double clock, timer_start;
    double unsubmitted, longest_batch; // seconds that a watchdog would time as one
} PretendGpu;

void pretend_open(PretendGpu *pretend);
void pretend_close(PretendGpu *pretend);

#endif
