// A card's sensors, from NVML or from a Jetson's files. Neither has to be there.
#ifndef BACKENDS_CUDA_SENSORS_H
#define BACKENDS_CUDA_SENSORS_H

#include "backends/cuda/card.h"
#include "backends/cuda/nvml_api.h"

typedef struct {
    NVML_FUNCTIONS(LIBRARY_POINTER)
    NVML_OPTIONAL_FUNCTIONS(LIBRARY_POINTER)
} Nvml;

typedef struct {
    const CudaCard *card;
    Nvml nvml; // all NULL unless it started and knows the card
    nvmlDevice_t device;
} CudaSensors;

void sensors_open(CudaSensors *source, const CudaCard *card);
void sensors_close(const CudaSensors *source);

// Fills in what it can. The caller must have a context on the card, to be left out of the count.
void sensors_read(const CudaSensors *source, Sensors *sensors);

// The memory in use on the card, by anyone, from an arbitrary zero. NaN where it cannot tell.
double sensors_used_bytes(const CudaSensors *source);

// "NVIDIA 580.95.05, CUDA 13.0", or "L4T 32.7.1, CUDA 10.2, power mode MAXN".
void sensors_name_driver(const CudaSensors *source, char *text, size_t size);

#endif
