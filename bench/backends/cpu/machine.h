// The state of an open CPU device, for the builtin kernels and the ceilings.
#ifndef BACKENDS_CPU_MACHINE_H
#define BACKENDS_CPU_MACHINE_H

#include "backends/cpu/isa.h"
#include "backends/cpu/pool.h"
#include "kernels/cpu/kernels.h"

typedef struct {
    CpuIsa isa;
    const CpuKernels *kernels; // those that work in fp32
    size_t l1_bytes, l2_bytes; // that one thread can count on
    size_t threads;
    size_t grain; // vector multiply-adds that make one more thread worth calling
    Pool *pool;
    double timer_start;
} Machine;

static inline const CpuKernels *machine_kernels(const Machine *machine, Format sums) {
    return cpu_isa_kernels_for(machine->isa, sums);
}

static inline bool machine_emulates(const Machine *machine, Format sums) {
    return machine_kernels(machine, sums)->working != sums;
}

static inline size_t machine_threads_for(const Machine *machine, double vectors) {
    const double worth = vectors / (double)machine->grain;
    return worth >= (double)machine->threads ? machine->threads : max_size((size_t)worth, 1);
}

#endif
