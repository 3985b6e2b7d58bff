// Our own kernels on any device that compiles source text and launches groups of threads.
//
// A back end fills in a Gpu, puts it first in its Device's state, and makes its `builtin` of the
// routines below. Memory and time are reached through the Device's Backend.
#ifndef BACKENDS_GPU_GPU_H
#define BACKENDS_GPU_GPU_H

#include "backends/backend.h"

#include <stdint.h>

typedef struct GpuDevice GpuDevice;
typedef struct Form Form; // family.h

typedef struct {
    size_t threads; // in a group; fixed when it is compiled
    // The driver's.
    void *program, *function;
    size_t most_threads, local_bytes;
} Kernel;

// The value of a buffer is its Address's `buffer` pointer.
typedef struct {
    const void *value;
    size_t bytes;
} KernelArgument;

typedef struct {
    const char *prelude; // the embedded file that gives kernels/gpu its words
    // `source` is complete. After a failure, `log` may be set to the compiler's words, from malloc.
    bool (*compile)(GpuDevice *gpu, const char *source, const char *entry, Kernel *kernel,
                    char **log, Error *error);
    void (*discard)(GpuDevice *gpu, Kernel *kernel); // after a failed `compile` too
    // Queues a row of groups. There are never more than 2^31 - 1 threads in all.
    bool (*launch)(GpuDevice *gpu, const Kernel *kernel, const KernelArgument *arguments,
                   size_t count, size_t groups, Error *error);
    // Optional: hands over what is queued, so that a watchdog does not time it with what follows.
    bool (*submit)(GpuDevice *gpu, Error *error);
} GpuDriver;

typedef struct {
    size_t units;                     // multiprocessors or cores
    size_t most_threads, local_bytes; // for a group
    size_t constant_bytes;
    size_t cache_bytes;     // the last level
    size_t vector_width;    // floats in a processor's register
    bool may_refuse_launch; // of a kernel that is within all of these
} GpuLimits;

struct GpuDevice {
    // Set by the back end.
    Device *device;
    const GpuDriver *driver;
    const Form *form;
    GpuLimits limits;

    // Zero at first.
    struct Built *built; // every kernel compiled so far
    size_t built_count;
    struct Tuned *tuned; // every search so far
    size_t tuned_count;
    double tuning_deadline;
    const char *precedent;  // NULL, or text that names the kernel to choose
    uint64_t precedent_key; // of the search that it replaces
    bool on_trial;          // a launch refused for its size then fails with STATUS_UNSUPPORTED
    double unsubmitted_seconds;
    void *sweep; // the buffer that `gpu_evict` reads
    size_t sweep_bytes;
};

static inline GpuDevice *gpu_of(const Device *device) {
    return device->state;
}

extern const Form gpu_form;              // for devices with local memory and many threads
extern const Routine gpu_gemm, gpu_conv; // two of `builtin`'s routines; qr.h has the third

// Frees what the functions here have kept.
void gpu_close(GpuDevice *gpu);

// Runs our GEMM in `fp16` on sums whose results tell how they were made, and describes that in
// `half`: emulated if they went by way of fp32. Fails where it does not compile or run, and with
// STATUS_WRONG where it is not half arithmetic.
bool gpu_probe_half(GpuDevice *gpu, Capability *half, Error *error);

// For the Backend entries of the same names.
bool gpu_evict(Device *device, void *const *buffers, const size_t *bytes, size_t count,
               Error *error);
bool gpu_measure_gflops(Device *device, Precision precision, double *gflops, Error *error);
bool gpu_measure_gbps(Device *device, double *gbps, Error *error);

#endif
