// The CPU with a second, faulty implementation, and a back end whose driver is broken.
// With FAULT=card or shared-card, that shows the CPU as a card, with the bus ID in FAULT_BUS_ID.
#include "backends/registry.h"

#include "backends/cpu/cpu.h"
#include "support/text.h"
#include "tests/faulty/faults.h"

#include <stdlib.h>

static const Implementation *implementations[] = {NULL, &faulty_implementation, NULL};
static Backend cpu;
static Backend broken;

const Backend *const backends[] = {&broken, &cpu, NULL};

static bool list_broken(const Driver *driver, DeviceInfo *devices, size_t *count, Error *error) {
    const char *bus_id = getenv("FAULT_BUS_ID");
    if ((fault_is("card") || fault_is("shared-card")) &&
        cpu_backend.list_devices(driver, devices, count, error)) {
        text_copy(devices->name, sizeof devices->name, "Some Card");
        text_copy(devices->bus_id, sizeof devices->bus_id, bus_id ? bus_id : "");
        devices->shares_host_memory = fault_is("shared-card");
        return true;
    }
    *count = 0;
    fault_strike("listing");
    return fail(error, "its module is not loaded; load it");
}

static bool broken_hardware_present(void) {
    return fault_is("unusable");
}

// A steady 100 W; the clock dips once.
static void read_sensors(Device *device, Sensors *sensors) {
    static size_t readings;
    (void)device;
    readings++;
    sensors->power_w = 100;
    sensors->clock_mhz = readings == 2 ? 900 : 1300;
    text_copy(sensors->throttle, sizeof sensors->throttle,
              readings == 2 ? "power thermal" : "none");
}

static bool fixed_gflops(Device *device, Precision precision, double *gflops, Error *error) {
    (void)device, (void)precision, (void)error;
    *gflops = 1e4;
    return true;
}

static bool fixed_gbps(Device *device, double *gbps, Error *error) {
    (void)device, (void)error;
    *gbps = 1e4;
    return true;
}

static size_t count_tiles(Device *device, Precision precision) {
    (void)device, (void)precision;
    return 4;
}

// The second is wrong, and the third does not fit.
static bool check_tile(Device *device, Precision precision, size_t index, Error *error) {
    static const Status statuses[] = {STATUS_OK, STATUS_WRONG, STATUS_UNSUPPORTED, STATUS_OK};
    (void)device, (void)precision;
    return statuses[index] == STATUS_OK || fail_as(error, statuses[index], "tile %zu", index);
}

__attribute__((constructor)) static void build_backends(void) {
    static const Candidates tiles = {count_tiles, check_tile};
    static Implementation builtin;
    builtin = *cpu_backend.implementations[0];
    builtin.candidates = fault_is("card") ? &tiles : NULL;
    implementations[0] = &builtin;
    cpu = cpu_backend;
    cpu.implementations = implementations;
    cpu.read_sensors = fault_is("sensors") ? read_sensors : NULL;
    // Measuring the peaks takes most of a tiny run's time.
    if (getenv("FIXED_PEAKS")) {
        cpu.measure_gflops = fixed_gflops;
        cpu.measure_gbps = fixed_gbps;
    }
    broken = cpu;
    broken.name = "broken";
    broken.list_devices = list_broken;
    broken.hardware_present = broken_hardware_present;
}
