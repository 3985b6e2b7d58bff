// An open CUDA device: memory and transfers, all through its one stream.
#ifndef BACKENDS_CUDA_DEVICE_H
#define BACKENDS_CUDA_DEVICE_H

#include "backends/cuda/builtin/nvrtc.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/sensors.h"
#include "backends/gpu/gpu.h"

typedef struct {
    CUevent start, end;
    CUmodule module;
    CUfunction hold; // NULL where the driver could not compile it; see timer.c
    void *flag;      // a word of the host's that the GPU can read
    CUdeviceptr flag_on_device;
    uint32_t ticket;
    double start_s; // by the host's clock
} CudaTimer;

typedef struct {
    GpuDevice gpu; // first, as backends/gpu asks; `open` sets its device and limits
    CudaCard card;
    CUdevice id;
    CUcontext context; // the primary one, which the libraries share; current from `open` on
    CUstream stream;   // all work goes here

    Nvrtc nvrtc; // open once gpu.driver is set
    CudaTimer timer;
    CudaSensors sensors;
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

// The Backend entries of their names.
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
