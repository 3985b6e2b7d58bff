// Which kernels are worth trying on a product, and what to try them on. Nothing here runs any.
#ifndef BACKENDS_GPU_RANKING_H
#define BACKENDS_GPU_RANKING_H

#include "backends/gpu/product.h"

enum {
    MOST_CANDIDATES = 48
};

typedef struct {
    KernelChoice choices[MOST_CANDIDATES]; // each as choice_of gives it
    double costs[MOST_CANDIDATES];         // a rough guess at their times, in no unit
    size_t count;
} KernelRanking;

// Every tile that suits, the likeliest first.
void ranking_make(const GpuDevice *gpu, const GpuProduct *product, KernelRanking *ranking);

// Whether it has too little arithmetic and too little data to be worth a search.
bool ranking_is_tiny(const GpuDevice *gpu, const GpuProduct *product, const KernelRanking *ranking);

// A shape like the product's, but small enough to be timed many times in one short launch each.
Shape ranking_sample(const GpuDevice *gpu, const GpuProduct *product, const KernelRanking *ranking);

// Products with the same key share one search: they have the same candidates, and samples of
// about the same size.
uint64_t ranking_key(const GpuDevice *gpu, const GpuProduct *product, const KernelRanking *ranking);

#endif
