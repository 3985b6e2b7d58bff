// Times the stream's work between two events, with the host's latency kept out.
#ifndef BACKENDS_CUDA_TIMER_H
#define BACKENDS_CUDA_TIMER_H

#include "backends/cuda/device.h"

// The kernel that holds the stream back. It is PTX, which the driver compiles without NVRTC.
extern const char cuda_hold_ptx[];

// Close it after a failure too.
bool cuda_timer_open(Device *device, Error *error);
void cuda_timer_close(Device *device);

bool cuda_start_timer(Device *device, Error *error);
bool cuda_stop_timer(Device *device, double *seconds, Error *error);

#endif
