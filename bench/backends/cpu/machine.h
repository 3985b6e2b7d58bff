// The state of an open CPU device, for the builtin kernels and the peaks.
#ifndef BACKENDS_CPU_MACHINE_H
#define BACKENDS_CPU_MACHINE_H

#include "backends/cpu/isa.h"
#include "backends/cpu/thread_pool.h"
#include "kernels/cpu/kernels.h"

// For the threads' copies of operands.
#define ALL_SCRATCH (40 * MIB)
#define LEAST_SCRATCH (MIB / 4)
#define MOST_SCRATCH (2 * MIB)

enum {
    LINE_FLOATS = CACHE_LINE / sizeof(float)
};

typedef struct {
    CpuIsa isa;
    const CpuKernels *kernels; // those that work in fp32
    size_t l1_bytes, l2_bytes; // that one thread can count on
    size_t threads;
    size_t grain; // vector multiply-adds that make one more thread worth calling
    ThreadPool *pool;
    double timer_start;
} Machine;

static inline const CpuKernels *machine_kernels(const Machine *machine, Format sums) {
    return cpu_isa_kernels_for(machine->isa, sums);
}

static inline bool machine_emulates(const Machine *machine, Format sums) {
    return machine_kernels(machine, sums)->working != sums;
}

// A few microseconds. Many processors take a 512-bit vector in two turns.
static inline size_t grain_of(const CpuKernels *kernels) {
    return kernels->lanes > 8 ? 8192 : 16384;
}

static inline size_t machine_threads_for(const Machine *machine, double vectors) {
    const double worth = vectors / (double)machine->grain;
    return worth >= (double)machine->threads ? machine->threads : max_size((size_t)worth, 1);
}

static inline size_t scratch_bytes_each(size_t threads) {
    return min_size(max_size(ALL_SCRATCH / threads, LEAST_SCRATCH), MOST_SCRATCH);
}

// An odd number of cache lines, so that neighbouring columns fall in different sets.
static inline size_t odd_lines(size_t floats) {
    return (divide_up(floats, LINE_FLOATS) | 1U) * LINE_FLOATS;
}

static inline size_t span_end(Span span) {
    return span.first + span.count;
}

// At most so many, from `first` on.
static inline Span part_of(size_t length, size_t first, size_t most) {
    return (Span){first, min_size(most, length - first)};
}

#endif
