// How the *_api.h files declare NVIDIA's interfaces, so that the build needs none of its headers.
// tests/slow/cuda-headers checks every line of them against the real headers and libraries.
//
// Constants are listed as X(NAME, value), and used as NV_NAME. Functions are listed as
// X(result, symbol, (parameters)), under the name that the library exports: a header's macros,
// which add "_v2", mean nothing to dlsym. An enum is `unsigned`, or `int` if it has a negative
// value.
#ifndef BACKENDS_CUDA_API_H
#define BACKENDS_CUDA_API_H

#include "backends/library.h"

#define NV_ENUMERATOR(name, value) NV_##name = (value),

typedef struct CUstream_st *CUstream;

#endif
