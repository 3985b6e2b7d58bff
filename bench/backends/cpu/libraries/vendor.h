// The vendors' libraries on the CPU, and the promises that all must keep.
#ifndef BACKENDS_CPU_LIBRARIES_VENDOR_H
#define BACKENDS_CPU_LIBRARIES_VENDOR_H

#include "backends/backend.h"

extern const Implementation openblas_implementation;
extern const Implementation onednn_implementation;
extern const Implementation mkl_implementation;

// A library that cannot map a stack or a buffer spins or exits, so this is asked before it tries.
// Fails with STATUS_OUT_OF_MEMORY.
bool vendor_check_room(const char *name, size_t threads, size_t buffer_bytes_each, Error *error);

// A row names the device's thread count, so a library that would run another is refused.
bool vendor_check_threads(const char *name, const Device *device, size_t in_force, Error *error);

// Describes a precision as the library runs it: with its own kernels, whatever set ours use, and
// with buffers of its own that no row can count.
void vendor_set_capability(const char *name, Device *device, Precision precision);

#endif
