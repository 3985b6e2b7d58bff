// The most arithmetic and the most reading that the CPU's threads can do together.
#ifndef BACKENDS_CPU_PEAKS_H
#define BACKENDS_CPU_PEAKS_H

#include "backends/backend.h"

bool cpu_measure_gflops(Device *device, Precision precision, double *gflops, Error *error);
bool cpu_measure_gbps(Device *device, double *gbps, Error *error);

#endif
