// What the files of the OpenCL back end share. Each function is the Backend entry of its name.
#ifndef BACKENDS_OPENCL_DEVICE_H
#define BACKENDS_OPENCL_DEVICE_H

#include "backends/gpu/gpu.h"
#include "backends/opencl/opencl.h"

enum {
    MOST_EVENTS = 1024
};

typedef struct {
    GpuDevice gpu; // first, as backends/gpu asks
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    bool is_processor;
    bool mutes_builds;
    size_t allocated_bytes; // OpenCL has no way to ask
    cl_event events[MOST_EVENTS];
    size_t event_count;
    double timer_start;
} OpenclDevice;

// device.c
bool opencl_list_devices(const Driver *driver, DeviceInfo *devices, size_t *count, Error *error);
bool opencl_open(Device *device, Error *error);
void opencl_close(Device *device);

// queue.c
size_t opencl_free_bytes(Device *device);
bool opencl_allocate(Device *device, size_t bytes, void **buffer, Error *error);
void opencl_release(Device *device, void *buffer, size_t bytes);
bool opencl_write(Device *device, Address to, const void *from, size_t bytes, Error *error);
bool opencl_read(Device *device, void *to, Address from, size_t bytes, Error *error);
bool opencl_copy(Device *device, Address to, Address from, size_t bytes, Error *error);
bool opencl_fill(Device *device, Address to, unsigned char byte, size_t bytes, Error *error);
bool opencl_start_timer(Device *device, Error *error);
bool opencl_stop_timer(Device *device, double *seconds, Error *error);
bool opencl_wait(Device *device, Error *error);

extern const GpuDriver opencl_gpu_driver; // program.c
extern const Form opencl_cpu_form;        // cpu_form.c

#endif
