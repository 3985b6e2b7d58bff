// What the OpenCL back end gives to backends/gpu.
#ifndef BACKENDS_OPENCL_BUILTIN_BUILTIN_H
#define BACKENDS_OPENCL_BUILTIN_BUILTIN_H

#include "backends/gpu/gpu.h"

extern const GpuDriver opencl_gpu_driver;
extern const KernelSet opencl_cpu_kernel_set;

#endif
