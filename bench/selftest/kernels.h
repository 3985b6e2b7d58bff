// Checks of a GPU's own kernels that selftest's small shapes cannot make. They print their outcome.
#ifndef SELFTEST_KERNELS_H
#define SELFTEST_KERNELS_H

#include "run/supervisor/inventory.h"

typedef struct {
    double deadline_s; // by clock_seconds, for all devices together
    uint64_t kernels;  // for each device
} KernelBudget;

typedef struct {
    size_t passed, failed;
} TestCounts;

void selftest_tensor_cores(const FoundDevice *device, PrecisionSet wanted, TestCounts *counts);

// The larger tiles that a tuner may choose, one by one.
void selftest_tiles(const Inventory *inventory, PrecisionSet wanted, KernelBudget budget,
                    TestCounts *counts);

#endif
