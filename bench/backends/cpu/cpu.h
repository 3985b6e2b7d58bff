// The host's processor as a device.
#ifndef BACKENDS_CPU_CPU_H
#define BACKENDS_CPU_CPU_H

#include "backends/cpu/device.h"

extern const Backend cpu_backend;

#endif
