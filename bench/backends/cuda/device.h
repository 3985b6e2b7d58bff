// An open CUDA device: what the files of this back end share.
#ifndef BACKENDS_CUDA_DEVICE_H
#define BACKENDS_CUDA_DEVICE_H

#include "backends/cuda/card.h"
#include "backends/cuda/driver.h"
#include "backends/gpu/gpu.h"

#include <stdint.h>

typedef struct {
    GpuDevice gpu; // first, as backends/gpu asks; `open` sets its device and limits
    Card card;
    CUdevice id;
    CUcontext context; // the primary one, which the libraries share; current from `open` on
    CUstream stream;   // all work goes here

    struct CudaCompiler *compiler;
    struct CudaTimer *timer;
    struct CudaSensors *sensors;
    void *eviction; // the buffer that `evict` overwrites
    size_t eviction_bytes;
    size_t allocated_bytes;
    double used_before; // the bytes in use on the card before it was opened; NaN: unknown
} CudaDevice;

static inline CudaDevice *cuda_of(const Device *device) {
    return device->state;
}

// An Address's buffer is a device pointer. The libraries take it as a pointer, and the driver as
// a number.
static inline void *cuda_pointer(Address address) {
    return address.buffer ? (char *)address.buffer + address.offset : NULL;
}

static inline CUdeviceptr cuda_number(Address address) {
    return (uintptr_t)address.buffer + address.offset;
}

// Waits for the work that is queued, and fails if any of it did.
bool cuda_wait(Device *device, Error *error);

// Sets `context_bytes` to what has been taken since the device was opened, less our own buffers.
void cuda_count_context(Device *device);

// The rest are the Backend entries of their names. In device.c:
bool cuda_list_devices(const Driver *driver, DeviceInfo *devices, size_t *count, Error *error);
bool cuda_open(Device *device, Error *error);
void cuda_close(Device *device);

// In memory.c:
size_t cuda_free_bytes(Device *device);
bool cuda_allocate(Device *device, size_t bytes, void **buffer, Error *error);
void cuda_release(Device *device, void *buffer, size_t bytes);
bool cuda_write(Device *device, Address to, const void *from, size_t bytes, Error *error);
bool cuda_read(Device *device, void *to, Address from, size_t bytes, Error *error);
bool cuda_copy(Device *device, Address to, Address from, size_t bytes, Error *error);
bool cuda_fill(Device *device, Address to, unsigned char byte, size_t bytes, Error *error);
bool cuda_evict(Device *device, void *const *buffers, const size_t *bytes, size_t count,
                Error *error);

#endif
