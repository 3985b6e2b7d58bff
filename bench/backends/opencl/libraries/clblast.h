// CLBlast: GEMM and convolution, in fp32 and in half arithmetic.
#ifndef BACKENDS_OPENCL_LIBRARIES_CLBLAST_H
#define BACKENDS_OPENCL_LIBRARIES_CLBLAST_H

#include "backends/backend.h"
#include "backends/library.h"
#include "backends/opencl/libraries/clblast_api.h"

extern const Implementation clblast_implementation;

// The rest is what its files share.
typedef struct {
    CLBLAST_FUNCTIONS(LIBRARY_POINTER)
} Clblast;

extern const Routine clblast_gemm_routine;
extern const Routine clblast_conv_routine;

// These two fail with STATUS_UNSUPPORTED where CLBlast cannot do it.
bool clblast_check_job(const Job *job, Error *error);
bool clblast_check_elements(size_t elements, Error *error);

bool clblast_check(int code, Error *error);
// As above, for a call that has queued work; the device takes over its event.
bool clblast_watch(const Job *job, int code, cl_event event, Error *error);

#endif
