// Factors a given matrix with our QR for GPUs, in buffers of their exact size that start full of
// NaN, and judges the factors in double. Each column must come back to within its own size.
#ifndef TESTS_SUPPORT_QR_RIG_H
#define TESTS_SUPPORT_QR_RIG_H

#include "backends/gpu/gpu.h"

typedef struct {
    size_t m, n;
    Precision precision;
    float (*entry)(size_t row, size_t column);
} QrTrial;

// Through the routine that a worker calls. `algorithm` must be part of what the row would say.
bool qr_rig_check(GpuDevice *gpu, QrTrial trial, const char *algorithm, Error *error);

// As a single leaf, whose V and T are judged too. `hash` gets one of all that it wrote.
bool qr_rig_check_leaf(GpuDevice *gpu, QrTrial trial, uint64_t *hash, Error *error);

#endif
