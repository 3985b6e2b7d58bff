// Gives a job buffers of its own, so that `plan` can try a kernel. It frees them before it returns.
#ifndef BACKENDS_GPU_SCRATCH_JOB_H
#define BACKENDS_GPU_SCRATCH_JOB_H

#include "backends/backend.h"

// Allocates each operand and workspace that the job still lacks, full of zeros.
// Free them after a failure too.
bool scratch_job_allocate(Job *job, Error *error);
void scratch_job_free(Job *job);

#endif
