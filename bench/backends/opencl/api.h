// The part of OpenCL 1.2 that we use, declared here so that the build needs no OpenCL headers.
// tests/unit/test_opencl_api.c checks every line of it against the real ones.
#ifndef BACKENDS_OPENCL_API_H
#define BACKENDS_OPENCL_API_H

#include "backends/library.h"

#include <stdint.h>

typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;

// NOLINTBEGIN(bugprone-macro-parentheses): the tables' entries are types and parameter lists
// clang-format off
#define OPENCL_CONSTANTS(X) \
    X(SUCCESS, 0) \
    X(TRUE, 1) \
    X(PLATFORM_NAME, 0x0902) \
    X(DEVICE_TYPE_CPU, 2) \
    X(DEVICE_TYPE_GPU, 4) \
    X(DEVICE_TYPE_ACCELERATOR, 8) \
    X(DEVICE_TYPE, 0x1000) \
    X(DEVICE_MAX_COMPUTE_UNITS, 0x1002) \
    X(DEVICE_MAX_WORK_GROUP_SIZE, 0x1004) \
    X(DEVICE_MAX_WORK_ITEM_SIZES, 0x1005) \
    X(DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010) \
    X(DEVICE_GLOBAL_MEM_CACHE_SIZE, 0x101E) \
    X(DEVICE_GLOBAL_MEM_SIZE, 0x101F) \
    X(DEVICE_MAX_CONSTANT_BUFFER_SIZE, 0x1020) \
    X(DEVICE_LOCAL_MEM_SIZE, 0x1023) \
    X(DEVICE_NAME, 0x102B) \
    X(DRIVER_VERSION, 0x102D) \
    X(DEVICE_VERSION, 0x102F) \
    X(DEVICE_EXTENSIONS, 0x1030) \
    X(DEVICE_HALF_FP_CONFIG, 0x1033) \
    X(DEVICE_HOST_UNIFIED_MEMORY, 0x1035) \
    X(DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 0x103A) \
    X(DEVICE_BOARD_NAME_AMD, 0x4038) \
    X(DEVICE_PCI_BUS_INFO_KHR, 0x410F) \
    X(CONTEXT_PLATFORM, 0x1084) \
    X(MEM_READ_WRITE, 1) \
    X(MEM_ALLOC_HOST_PTR, 16) \
    X(BUFFER_CREATE_TYPE_REGION, 0x1220) \
    X(PROGRAM_BUILD_LOG, 0x1183) \
    X(KERNEL_WORK_GROUP_SIZE, 0x11B0) \
    X(KERNEL_LOCAL_MEM_SIZE, 0x11B2) \
    X(QUEUE_PROFILING_ENABLE, 2) \
    X(COMPLETE, 0) \
    X(PROFILING_COMMAND_END, 0x1283) \
    X(EVENT_COMMAND_EXECUTION_STATUS, 0x11D3)

#define OPENCL_ERRORS(X) \
    X(DEVICE_NOT_FOUND, -1) \
    X(DEVICE_NOT_AVAILABLE, -2) \
    X(COMPILER_NOT_AVAILABLE, -3) \
    X(MEM_OBJECT_ALLOCATION_FAILURE, -4) \
    X(OUT_OF_RESOURCES, -5) \
    X(OUT_OF_HOST_MEMORY, -6) \
    X(MEM_COPY_OVERLAP, -8) \
    X(BUILD_PROGRAM_FAILURE, -11) \
    X(MISALIGNED_SUB_BUFFER_OFFSET, -13) \
    X(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14) \
    X(INVALID_VALUE, -30) \
    X(INVALID_PLATFORM, -32) \
    X(INVALID_DEVICE, -33) \
    X(INVALID_CONTEXT, -34) \
    X(INVALID_COMMAND_QUEUE, -36) \
    X(INVALID_MEM_OBJECT, -38) \
    X(INVALID_BUILD_OPTIONS, -43) \
    X(INVALID_PROGRAM_EXECUTABLE, -45) \
    X(INVALID_KERNEL_NAME, -46) \
    X(INVALID_ARG_SIZE, -51) \
    X(INVALID_KERNEL_ARGS, -52) \
    X(INVALID_WORK_GROUP_SIZE, -54) \
    X(INVALID_WORK_ITEM_SIZE, -55) \
    X(INVALID_OPERATION, -59) \
    X(INVALID_BUFFER_SIZE, -61) \
    X(INVALID_GLOBAL_WORK_SIZE, -63) \
    X(PLATFORM_NOT_FOUND_KHR, -1001)

// What every query and every queued command ends with.
#define OPENCL_QUERY uint32_t, size_t, void *, size_t *
#define OPENCL_EVENTS uint32_t, const cl_event *, cl_event *

#define OPENCL_FUNCTIONS(X) \
    X(int32_t, clGetPlatformIDs, (uint32_t, cl_platform_id *, uint32_t *)) \
    X(int32_t, clGetPlatformInfo, (cl_platform_id, OPENCL_QUERY)) \
    X(int32_t, clGetDeviceIDs, (cl_platform_id, uint64_t, uint32_t, cl_device_id *, uint32_t *)) \
    X(int32_t, clGetDeviceInfo, (cl_device_id, OPENCL_QUERY)) \
    X(cl_context, clCreateContext, (const intptr_t *, uint32_t, const cl_device_id *, \
        void (*)(const char *, const void *, size_t, void *), void *, int32_t *)) \
    X(int32_t, clReleaseContext, (cl_context)) \
    X(cl_command_queue, clCreateCommandQueue, (cl_context, cl_device_id, uint64_t, int32_t *)) \
    X(int32_t, clReleaseCommandQueue, (cl_command_queue)) \
    X(cl_mem, clCreateBuffer, (cl_context, uint64_t, size_t, void *, int32_t *)) \
    X(cl_mem, clCreateSubBuffer, (cl_mem, uint64_t, uint32_t, const void *, int32_t *)) \
    X(int32_t, clReleaseMemObject, (cl_mem)) \
    X(int32_t, clEnqueueReadBuffer, (cl_command_queue, cl_mem, uint32_t, size_t, size_t, void *, \
        OPENCL_EVENTS)) \
    X(int32_t, clEnqueueWriteBuffer, (cl_command_queue, cl_mem, uint32_t, size_t, size_t, \
        const void *, OPENCL_EVENTS)) \
    X(int32_t, clEnqueueCopyBuffer, (cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, \
        OPENCL_EVENTS)) \
    X(int32_t, clEnqueueFillBuffer, (cl_command_queue, cl_mem, const void *, size_t, size_t, \
        size_t, OPENCL_EVENTS)) \
    X(cl_program, clCreateProgramWithSource, (cl_context, uint32_t, const char **, \
        const size_t *, int32_t *)) \
    X(int32_t, clBuildProgram, (cl_program, uint32_t, const cl_device_id *, const char *, \
        void (*)(cl_program, void *), void *)) \
    X(int32_t, clGetProgramBuildInfo, (cl_program, cl_device_id, OPENCL_QUERY)) \
    X(int32_t, clReleaseProgram, (cl_program)) \
    X(cl_kernel, clCreateKernel, (cl_program, const char *, int32_t *)) \
    X(int32_t, clGetKernelWorkGroupInfo, (cl_kernel, cl_device_id, OPENCL_QUERY)) \
    X(int32_t, clSetKernelArg, (cl_kernel, uint32_t, size_t, const void *)) \
    X(int32_t, clReleaseKernel, (cl_kernel)) \
    X(int32_t, clEnqueueNDRangeKernel, (cl_command_queue, cl_kernel, uint32_t, const size_t *, \
        const size_t *, const size_t *, OPENCL_EVENTS)) \
    X(int32_t, clGetEventInfo, (cl_event, OPENCL_QUERY)) \
    X(int32_t, clGetEventProfilingInfo, (cl_event, OPENCL_QUERY)) \
    X(cl_event, clCreateUserEvent, (cl_context, int32_t *)) \
    X(int32_t, clSetUserEventStatus, (cl_event, int32_t)) \
    X(int32_t, clReleaseEvent, (cl_event)) \
    X(int32_t, clFlush, (cl_command_queue)) \
    X(int32_t, clFinish, (cl_command_queue))

// OCL_NAME stands for the specification's CL_NAME.
#define OPENCL_ENUMERATOR(name, value) OCL_##name = (value),
enum { OPENCL_CONSTANTS(OPENCL_ENUMERATOR) OPENCL_ERRORS(OPENCL_ENUMERATOR) };

typedef struct { OPENCL_FUNCTIONS(LIBRARY_POINTER) } OpenclApi;
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

extern OpenclApi opencl; // filled in by opencl_api_load

// Opens the system's OpenCL library, without calling it yet.
bool opencl_api_load(Error *error);

// True for success. Otherwise the error says that `what` failed, with the code and its name.
bool opencl_check(int32_t code, const char *what, Error *error);

#endif
