// The CUDA driver: loading it, and explaining its failures.
#ifndef BACKENDS_CUDA_DRIVER_H
#define BACKENDS_CUDA_DRIVER_H

#include "backends/cuda/card.h"
#include "backends/cuda/driver_api.h"

typedef struct {
    CUDA_DRIVER_FUNCTIONS(LIBRARY_POINTER)
} CudaDriver;

extern CudaDriver cuda; // filled in by cuda_driver_start

// Loads and starts the driver. With no device, it fails with the cause and the cure.
bool cuda_driver_start(int *device_count, Error *error);

bool cuda_read_card(size_t index, CUdevice *id, CudaCard *card, Error *error);

// True for success. Otherwise the error says that `what` failed, and why. A refused allocation is
// STATUS_OUT_OF_MEMORY, and the watchdog's doing is STATUS_TIMEOUT.
bool cuda_check(unsigned code, const char *what, Error *error);

#endif
