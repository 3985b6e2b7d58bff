// Finds the installed OpenCL drivers, and lets a process load just one of them: drivers conflict
// with each other, and one that crashes must not hide the rest.
#ifndef BACKENDS_OPENCL_DRIVERS_H
#define BACKENDS_OPENCL_DRIVERS_H

#include "backends/backend.h"
#include "backends/opencl/api.h"

// A driver's name is its library, as an .icd file gives it.
bool opencl_find_drivers(Driver *drivers, size_t *count, Error *error);

typedef struct {
    cl_platform_id platform;
    cl_device_id id;
} OpenclHandle;

// Loads the driver and finds up to MOST_DEVICES. With none, it fails with the cause and cure.
// A process can load one driver only. `threads` is asked of drivers that run on the processor.
bool opencl_load_driver(const Driver *driver, size_t threads, OpenclHandle *devices, size_t *count,
                        Error *error);

#endif
