// Priority sampling (Duffield, Lund and Thorup 2007).
#include "workloads/sampling.h"

#include "core/random.h"

#include <math.h>
#include <stdlib.h>

static int by_falling_weight(const void *a, const void *b) {
    return order_of(((const WeightedIndex *)b)->weight, ((const WeightedIndex *)a)->weight);
}

static int by_position(const void *a, const void *b) {
    return order_of((double)((const WeightedIndex *)a)->position,
                    (double)((const WeightedIndex *)b)->position);
}

// Half of the sample goes by mass and half evenly, since underflow strikes the light ones.
static double share_of(double mass, double mean) {
    return mean > 0 && isfinite(mean) ? 1 + mass / mean : 1;
}

WeightedIndex *sampling_pick(uint64_t key, const double *masses, size_t size, size_t count,
                             Error *error) {
    WeightedIndex *picks = allocate(size, sizeof *picks, error);
    if (!picks) {
        return NULL;
    }
    double mean = 0;
    for (size_t i = 0; i < size; i++) {
        mean += masses[i] / (double)size;
    }
    for (size_t i = 0; i < size; i++) {
        picks[i] = (WeightedIndex){i, share_of(masses[i], mean) / (1 - random_unit(key, i))};
    }
    qsort(picks, size, sizeof *picks, by_falling_weight);
    const double threshold = count < size ? picks[count].weight : 0;
    for (size_t i = 0; i < count; i++) {
        picks[i].weight = fmax(1, threshold / share_of(masses[picks[i].position], mean));
    }
    qsort(picks, count, sizeof *picks, by_position);
    return picks;
}

size_t sampling_host_bytes(size_t size) {
    return size * (sizeof(double) + 2 * sizeof(WeightedIndex)); // qsort takes a copy
}
