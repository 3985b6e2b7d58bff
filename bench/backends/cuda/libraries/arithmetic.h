// Finds out what arithmetic a library's GEMM or convolution really does, whatever it was asked for.
#ifndef BACKENDS_CUDA_LIBRARIES_ARITHMETIC_H
#define BACKENDS_CUDA_LIBRARIES_ARITHMETIC_H

#include "backends/backend.h"

// Runs a job that has its buffers. Where the results contradict its precision, it fails with
// STATUS_UNSUPPORTED. Otherwise `finding` says what they showed, for the record.
bool arithmetic_probe(Job *job, const Routine *routine, char *finding, size_t size, Error *error);

#endif
