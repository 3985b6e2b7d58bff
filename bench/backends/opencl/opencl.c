#include "backends/opencl/opencl.h"

#include "backends/gpu/candidates.h"
#include "backends/gpu/qr.h"
#include "backends/opencl/device.h"
#include "backends/opencl/drivers.h"
#include "backends/opencl/libraries/clblast.h"

// A processor's driver would take minutes over them.
static size_t count_candidates(Device *device, Precision precision) {
    const OpenclDevice *state = device->state;
    return state->is_processor ? 0 : gpu_candidates_count(device, precision);
}

static const Candidates candidates = {count_candidates, gpu_candidates_check};

static const Implementation builtin = {
    .name = "builtin",
    .routines = {[WORKLOAD_GEMM] = &gpu_gemm, [WORKLOAD_CONV] = &gpu_conv, [WORKLOAD_QR] = &gpu_qr},
    .candidates = &candidates};

static const Implementation *const implementations[] = {&builtin, &clblast_implementation, NULL};

const Backend opencl_backend = {.name = "opencl",
                                .implementations = implementations,
                                .find_drivers = opencl_find_drivers,
                                .list_devices = opencl_list_devices,
                                .open = opencl_open,
                                .close = opencl_close,
                                .free_bytes = opencl_free_bytes,
                                .allocate = opencl_allocate,
                                .release = opencl_release,
                                .write = opencl_write,
                                .read = opencl_read,
                                .copy = opencl_copy,
                                .fill = opencl_fill,
                                .evict = gpu_evict,
                                .start_timer = opencl_start_timer,
                                .stop_timer = opencl_stop_timer,
                                .measure_gflops = gpu_measure_gflops,
                                .measure_gbps = gpu_measure_gbps};
