// Checks a product's likeliest kernels on a sample, and times them against each other.
#ifndef BACKENDS_GPU_RACE_H
#define BACKENDS_GPU_RACE_H

#include "backends/gpu/ranking.h"

typedef struct Tuned {
    uint64_t key;
    const Family *family;
    const KernelTile *tile;
    double rate;
    bool is_complete; // or else time ran out, or a candidate failed, and it is not kept on disk
} Tuned;

// Compiles the choice's kernel for the product.
bool choice_build(GpuDevice *gpu, const GpuProduct *product, Choice *choice, Error *error);

// Sets all but the key.
bool race_candidates(GpuDevice *gpu, const GpuProduct *product, const Ranking *ranking,
                     Tuned *tuned, Error *error);

#endif
