// The QR driver's leaf, factored by the whole device: the host's side of kernels/gpu/tsqr.cl.
#ifndef BACKENDS_GPU_TSQR_H
#define BACKENDS_GPU_TSQR_H

#include "backends/gpu/kernel.h"
#include "workloads/qr/driver.h"

typedef struct {
    KernelTile tile; // its columns are the widest leaf's
    GpuKernel kernel;
} Tsqr;

// Compiles the widest kernel that the device can run and the panels need. It reads `storage` where
// a panel is one leaf, and fp32 otherwise.
bool tsqr_build(GpuDevice *gpu, size_t panel_width, Format storage, Tsqr *tsqr, Error *error);

size_t tsqr_workspace_bytes(const GpuDevice *gpu, const Tsqr *tsqr, const QrLeaf *leaf);

// The leaf's V and T must be in one buffer.
bool tsqr_run(GpuDevice *gpu, const Tsqr *tsqr, const QrLeaf *leaf, Address workspace,
              Error *error);

#endif
