// What we use of the CUDA driver, libcuda.so.1. Every driver from CUDA 10.2 on has all of it.
#ifndef BACKENDS_CUDA_DRIVER_API_H
#define BACKENDS_CUDA_DRIVER_API_H

#include "backends/cuda/api.h"

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUevent_st *CUevent;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;

// clang-format off
#define CUDA_DRIVER_CONSTANTS(X) \
    X(CUDA_SUCCESS, 0) \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
    X(CUDA_ERROR_NO_DEVICE, 100) \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702) \
    X(CUDA_ERROR_SYSTEM_NOT_READY, 802) \
    X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803) \
    X(CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, 804) \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8) \
    X(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 9) \
    X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13) \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
    X(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 17) \
    X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18) \
    X(CU_DEVICE_ATTRIBUTE_ECC_ENABLED, 32) \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
    X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1) \
    X(CU_STREAM_DEFAULT, 0) \
    X(CU_EVENT_DEFAULT, 0) \
    X(CU_MEMHOSTALLOC_DEVICEMAP, 2)

// These have no name in the headers of CUDA 10.2.
#define CUDA_DRIVER_LATER_CONSTANTS(X) \
    X(CUDA_ERROR_STUB_LIBRARY, 34) \
    X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)

#define CUDA_DRIVER_FUNCTIONS(X) \
    X(unsigned, cuInit, (unsigned flags)) \
    X(unsigned, cuDriverGetVersion, (int *)) \
    X(unsigned, cuGetErrorName, (unsigned code, const char **)) \
    X(unsigned, cuDeviceGetCount, (int *)) \
    X(unsigned, cuDeviceGet, (CUdevice *, int ordinal)) \
    X(unsigned, cuDeviceGetName, (char *, int size, CUdevice)) \
    X(unsigned, cuDeviceGetPCIBusId, (char *, int size, CUdevice)) \
    X(unsigned, cuDeviceGetAttribute, (int *, unsigned attribute, CUdevice)) \
    X(unsigned, cuDeviceTotalMem_v2, (size_t *, CUdevice)) \
    X(unsigned, cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice)) \
    X(unsigned, cuDevicePrimaryCtxRelease, (CUdevice)) \
    X(unsigned, cuCtxSetCurrent, (CUcontext)) \
    X(unsigned, cuStreamCreate, (CUstream *, unsigned flags)) \
    X(unsigned, cuStreamSynchronize, (CUstream)) \
    X(unsigned, cuStreamDestroy_v2, (CUstream)) \
    X(unsigned, cuEventCreate, (CUevent *, unsigned flags)) \
    X(unsigned, cuEventRecord, (CUevent, CUstream)) \
    X(unsigned, cuEventQuery, (CUevent)) \
    X(unsigned, cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end)) \
    X(unsigned, cuEventDestroy_v2, (CUevent)) \
    X(unsigned, cuMemGetInfo_v2, (size_t *available, size_t *total)) \
    X(unsigned, cuMemAlloc_v2, (CUdeviceptr *, size_t)) \
    X(unsigned, cuMemFree_v2, (CUdeviceptr)) \
    X(unsigned, cuMemHostAlloc, (void **, size_t, unsigned flags)) \
    X(unsigned, cuMemHostGetDevicePointer_v2, (CUdeviceptr *, void *, unsigned flags)) \
    X(unsigned, cuMemFreeHost, (void *)) \
    X(unsigned, cuMemcpyHtoDAsync_v2, (CUdeviceptr, const void *, size_t, CUstream)) \
    X(unsigned, cuMemcpyDtoHAsync_v2, (void *, CUdeviceptr, size_t, CUstream)) \
    X(unsigned, cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t, CUstream)) \
    X(unsigned, cuMemsetD8Async, (CUdeviceptr, unsigned char, size_t, CUstream)) \
    X(unsigned, cuModuleLoadData, (CUmodule *, const void *image)) \
    X(unsigned, cuModuleGetFunction, (CUfunction *, CUmodule, const char *name)) \
    X(unsigned, cuModuleUnload, (CUmodule)) \
    X(unsigned, cuFuncGetAttribute, (int *, unsigned attribute, CUfunction)) \
    X(unsigned, cuLaunchKernel, (CUfunction, unsigned grid_x, unsigned grid_y, unsigned grid_z, \
        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream, \
        void **parameters, void **extra))

enum { CUDA_DRIVER_CONSTANTS(NV_ENUMERATOR) CUDA_DRIVER_LATER_CONSTANTS(NV_ENUMERATOR) };
// clang-format on

#endif
