// A small product with operands of its own on the device, for the tuner and the probe.
#ifndef BACKENDS_GPU_SAMPLE_H
#define BACKENDS_GPU_SAMPLE_H

#include "backends/gpu/product.h"

typedef enum {
    SAMPLE_A,
    SAMPLE_B,
    SAMPLE_C,
    SAMPLE_WORKSPACE,
    SAMPLE_BUFFERS
} SampleBuffer;

typedef struct {
    GpuDevice *gpu;
    Shape shape;
    GpuProduct product;
    float *values[SAMPLE_WORKSPACE]; // on the host
    size_t counts[SAMPLE_WORKSPACE];
    void *stored; // room for any of them in the storage format
    void *buffers[SAMPLE_BUFFERS];
    size_t bytes[SAMPLE_BUFFERS];
    double checksum; // of the right result, after sample_make_exact
} GpuSample;

// A and B start as zeros. Close it after a failure too.
bool sample_open(GpuSample *sample, GpuDevice *gpu, const Shape *shape, Precision precision,
                 Error *error);
void sample_close(GpuSample *sample);

// Sends A and B to the device.
bool sample_upload(GpuSample *sample, Error *error);

// Runs it over a C full of NaN, and brings the result to the host. A kernel that the device
// refuses for its size fails with STATUS_UNSUPPORTED.
bool sample_compute(GpuSample *sample, const Choice *choice, Error *error);

// Uploads operands of -1, 0 and 1, whose sums are exact in every precision.
bool sample_make_exact(GpuSample *sample, Error *error);
// Computes those, and fails with STATUS_WRONG unless every output is right.
bool sample_verify(GpuSample *sample, const Choice *choice, Error *error);

// The time of one call, from `calls` in a row. The choice must have been computed before.
bool sample_time(GpuSample *sample, const Choice *choice, size_t calls, double *seconds,
                 Error *error);

#endif
