#include "backends/cuda/cuda.h"

#include "backends/cuda/builtin/builtin.h"
#include "backends/cuda/libraries/vendor.h"
#include "backends/cuda/sensors.h"
#include "backends/cuda/system.h"
#include "backends/cuda/timer.h"
#include "backends/gpu/cache.h"

static const Implementation *const implementations[] = {
    &cuda_builtin, &cublas_implementation, &cudnn_implementation, &cusolver_implementation, NULL};

// A machine has one NVIDIA driver, and only loading it tells whether it is there.
static bool find_drivers(Driver *drivers, size_t *count, Error *error) {
    (void)error;
    drivers[0] = (Driver){""};
    *count = 1;
    if (system_has_nvidia_gpu()) {
        cache_settle();
    }
    return true;
}

static void read_sensors(Device *device, Sensors *sensors) {
    sensors_read(cuda_of(device)->sensors, sensors);
}

static void close_device(Device *device) {
    cuda_builtin_forget(device);
    cuda_close(device);
}

const Backend cuda_backend = {.name = "cuda",
                              .implementations = implementations,
                              .find_drivers = find_drivers,
                              .hardware_present = system_has_nvidia_gpu,
                              .list_devices = cuda_list_devices,
                              .open = cuda_open,
                              .close = close_device,
                              .free_bytes = cuda_free_bytes,
                              .allocate = cuda_allocate,
                              .release = cuda_release,
                              .write = cuda_write,
                              .read = cuda_read,
                              .copy = cuda_copy,
                              .fill = cuda_fill,
                              .evict = cuda_evict,
                              .start_timer = cuda_start_timer,
                              .stop_timer = cuda_stop_timer,
                              .read_sensors = read_sensors,
                              .measure_gflops = cuda_measure_gflops,
                              .measure_gbps = cuda_measure_gbps};
