// Finds out what arithmetic a library's GEMM or convolution really does, whatever it was asked for.
#ifndef BACKENDS_CUDA_LIBRARIES_PROBE_H
#define BACKENDS_CUDA_LIBRARIES_PROBE_H

#include "backends/cuda/card.h"

#define PROBE_SECONDS 0.25 // for the one call that probes a kernel, at the card's peak

// The device's free memory, which on a Jetson is the host's.
size_t probe_free_bytes(Device *device);

// Libraries choose their kernels by shape, so this is the job's own if one call at the card's peak
// and its operands keep within the limits. Otherwise it is smaller, but aligned in the same way.
Shape probe_shape(const Job *job, const CudaCard *card, double seconds, size_t bytes);

// Runs a planned job, with its buffers or else with scratch ones, which the caller frees. Where the
// results contradict its precision, it fails with STATUS_UNSUPPORTED. Otherwise `finding` says what
// they showed.
bool probe_arithmetic(Job *job, const Routine *routine, const char **finding, Error *error);

// The same for a library that was left to choose its units. A half kernel with fp32 sums is
// `tensor-acc32` if it shows the card's tensor cores, and otherwise `fp16-acc32`. A job of the
// other of those two fails with REASON_NO_PRECISION.
bool probe_as_framework(Job *job, const Routine *routine, const char **finding, Error *error);

typedef __typeof__(probe_arithmetic) ProbeFunction; // either of those

// Adds the finding, and whether that was on the job's own shape, to its algorithm.
void probe_record(Job *job, const Shape *tried, const char *finding);

#endif
