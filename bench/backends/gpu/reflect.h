// The QR driver's update as one launch, where the device's kernel set has a kernel for that.
#ifndef BACKENDS_GPU_REFLECT_H
#define BACKENDS_GPU_REFLECT_H

#include "backends/gpu/kernel.h"
#include "workloads/qr/driver.h"

bool reflect_build(GpuDevice *gpu, Precision precision, GpuKernel *kernel, Error *error);

// V and T must be in one buffer.
bool reflect_run(GpuDevice *gpu, GpuKernel kernel, const QrReflection *update, Error *error);

#endif
