// selftest's shapes are too small to reach a GPU's larger tiles, so these are checked one by one.
#ifndef SELFTEST_TILES_H
#define SELFTEST_TILES_H

#include "run/supervisor/inventory.h"

#include <stdint.h>

typedef struct {
    double deadline_s; // by clock_seconds, for all devices together
    uint64_t kernels;  // for each device
} TileBudget;

// Sets `kernels`. Where FP16BENCH_SELFTEST_KERNELS gives them, it lifts the deadline.
bool tile_budget_read(TileBudget *budget, Error *error);

typedef struct {
    size_t passed, failed;
} TileScore;

// Prints each failure, and a line for each implementation that has candidates.
TileScore selftest_tiles(const Inventory *inventory, PrecisionSet wanted, TileBudget budget,
                         const Timeouts *timeouts);

#endif
