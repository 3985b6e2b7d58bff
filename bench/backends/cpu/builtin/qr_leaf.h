// Unblocked Householder QR of a few columns, on one thread.
#ifndef BACKENDS_CPU_BUILTIN_QR_LEAF_H
#define BACKENDS_CPU_BUILTIN_QR_LEAF_H

#include "kernels/cpu/kernels.h"
#include "workloads/qr/driver.h"

// The leaf is at most LEAF_COLUMNS wide.
void qr_leaf_factor(const CpuKernels *kernels, const QrLeaf *leaf);

#endif
