// Our own kernels for the CPU.
#ifndef BACKENDS_CPU_BUILTIN_BUILTIN_H
#define BACKENDS_CPU_BUILTIN_BUILTIN_H

#include "backends/backend.h"
#include "backends/cpu/builtin/matmul.h"

extern const Implementation cpu_builtin;
extern const Routine cpu_conv, cpu_qr;

// Plans a job that is one product. Its state becomes the MatmulPlan, whose workspace is the first.
bool builtin_plan_matmul(Job *job, const Matmul *product, Error *error);
void builtin_release(Job *job);

#endif
