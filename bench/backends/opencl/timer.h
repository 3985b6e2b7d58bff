// Times the queue's work by the device's own clock, as the CUDA back end does.
#ifndef BACKENDS_OPENCL_TIMER_H
#define BACKENDS_OPENCL_TIMER_H

#include "backends/opencl/device.h"

// Close it after a failure too.
bool opencl_timer_open(Device *device, Error *error);
void opencl_timer_close(Device *device);

bool opencl_start_timer(Device *device, Error *error);
bool opencl_stop_timer(Device *device, double *seconds, Error *error);

#endif
