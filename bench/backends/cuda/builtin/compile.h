// Compiles, keeps and launches kernels for backends/gpu.
#ifndef BACKENDS_CUDA_BUILTIN_COMPILE_H
#define BACKENDS_CUDA_BUILTIN_COMPILE_H

#include "backends/cuda/builtin/nvrtc.h"
#include "backends/cuda/device.h"

typedef struct CudaCompiler {
    Nvrtc nvrtc;
} CudaCompiler;

extern const GpuDriver cuda_gpu_driver; // needs the device's `compiler`

#endif
