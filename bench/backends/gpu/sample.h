// A small product with operands of its own on the device, for the tuner and the probe.
#ifndef BACKENDS_GPU_SAMPLE_H
#define BACKENDS_GPU_SAMPLE_H

#include "backends/gpu/product.h"
#include "workloads/values.h"

typedef struct {
    Job job; // holds the buffers on the device
    GpuProduct product;
    float *result; // on the host
    void *stored;  // room for any operand in its format
} GpuSample;

// The inputs start as zeros. Close it after a failure too.
bool sample_open(GpuSample *sample, GpuDevice *gpu, const Shape *shape, Precision precision,
                 Error *error);
void sample_close(GpuSample *sample);

bool sample_upload(GpuSample *sample, const Values inputs[MOST_OPERANDS], Error *error);

// Runs it over an output full of NaN, and brings the result to the host. A kernel that the device
// refuses for its size fails with STATUS_UNSUPPORTED.
bool sample_compute(GpuSample *sample, const KernelChoice *choice, Error *error);

// Uploads the inputs of the exact check.
bool sample_make_exact(GpuSample *sample, Error *error);
// Computes those, and fails with STATUS_WRONG unless every output is right.
bool sample_verify(GpuSample *sample, const KernelChoice *choice, Error *error);

// The time of one call, from `calls` in a row. The choice must have been computed before.
bool sample_time(GpuSample *sample, const KernelChoice *choice, size_t calls, double *seconds,
                 Error *error);

#endif
