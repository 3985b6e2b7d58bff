// Lines that are a multiple of a page apart compete for one set of the L1 cache.
#ifndef BACKENDS_CPU_BUILTIN_CROWDING_H
#define BACKENDS_CPU_BUILTIN_CROWDING_H

#include "kernels/cpu/kernels.h"

enum {
    L1_PERIOD = 4096, // bytes, after which the sets repeat
    L1_WAYS = 8,      // at least
    CROWD = 6         // lines in one set, which leave little for the other operands
};

// Would so many lines, this many bytes apart, crowd a set?
static inline bool collide_in_l1(size_t lines, size_t stride) {
    const size_t slack = CACHE_LINE / CROWD;
    for (size_t period = 1; period * CROWD <= lines && period <= L1_PERIOD / CACHE_LINE; period++) {
        if (period * stride >= L1_PERIOD / 2 &&
            (period * stride + slack) % L1_PERIOD <= 2 * slack) {
            return true;
        }
    }
    return false;
}

// The widest tile whose columns, this many bytes apart, do not evict one another.
static inline size_t columns_that_fit(const CpuKernels *kernels, size_t stride) {
    return collide_in_l1(L1_WAYS, stride) ? min_size(kernels->tile_columns, L1_WAYS)
                                          : kernels->tile_columns;
}

#endif
