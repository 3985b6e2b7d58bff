// CLBlast: GEMM and convolution, in fp32 and in half arithmetic.
#ifndef BACKENDS_OPENCL_LIBRARIES_CLBLAST_H
#define BACKENDS_OPENCL_LIBRARIES_CLBLAST_H

#include "backends/backend.h"

extern const Implementation clblast_implementation;

#endif
