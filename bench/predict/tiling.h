// The time of one matrix product on a card: the heart of the timing model.
#ifndef PREDICT_TILING_H
#define PREDICT_TILING_H

#include "predict/libraries.h"

// A card as one library's kernels find it, in one precision. constants.h explains the costs.
typedef struct {
    const Repertoire *kernels;
    size_t multiprocessors;
    double clock_hz;
    double rate; // multiply-adds per cycle on one multiprocessor, with 128x128 tiles
    double bytes_per_s;
    double l2_bytes;
    double element_bytes;
    double launch_s;
    double edge, block_cycles, latency, exposed;
} Engine;

// `batch` products of m x k by k x n.
typedef struct {
    size_t m, n, k, batch;
    double read_bytes, written_bytes;  // if everything moved once
    double read_cost, arithmetic_cost; // 1, unless the layout is awkward
    bool in_l2;                        // the operands are there from the last call
} Work;

typedef enum {
    METHOD_TILES,
    METHOD_STREAMING,
    METHOD_FUSED_WINOGRAD,
    METHOD_UNFUSED_WINOGRAD,
    METHOD_HOUSEHOLDER,
} ModelledMethod;

typedef struct {
    double seconds;
    double launch_s; // a part of them
    double flops;    // that the method needs, without padding
    double workspace_bytes;
    ModelledMethod method;
    LibraryTile tile;
    size_t splits;
} Estimate;

// How much faster the L2 is than memory. The published shapes are too large to tell.
#define L2_SPEEDUP 2.5

// No published product has a k between these.
enum {
    ORDINARY_MEASURED_K = 32768,
    DEEP_MEASURED_K = 500000
};

// With this tile, and without splitting the sums.
Estimate tiling_whole(const Engine *engine, const Work *work, LibraryTile tile);

// With the library's fastest tile and split.
Estimate tiling_best(const Engine *engine, const Work *work);

// Without tiles, for work that reuses almost nothing: a matrix times a vector, say.
Estimate tiling_none(const Engine *engine, const Work *work);

#endif
