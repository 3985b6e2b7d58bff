// Samples of users' own values. A few rows may hold all of a matrix's norm, so an even sample could
// miss what matters.
#ifndef WORKLOADS_SAMPLING_H
#define WORKLOADS_SAMPLING_H

#include "support/error.h"

#include <stdint.h>

typedef struct {
    size_t position;
    double weight; // how many things it stands for: a weighted sum estimates the sum over all
} WeightedIndex;

// Picks `count` of `size` things, the heavier the likelier, and gives them in increasing order.
// For free(); NULL on failure.
WeightedIndex *sampling_pick(uint64_t key, const double *masses, size_t size, size_t count,
                             Error *error);

size_t sampling_host_bytes(size_t size); // with the masses

#endif
