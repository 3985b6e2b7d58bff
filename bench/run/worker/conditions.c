#include "run/worker/conditions.h"

#include "support/clock.h"
#include "support/text.h"

#include <math.h>
#include <string.h>

#define POWER_WARM_UP_S 0.15
#define POWER_WINDOW_S 0.6
#define POWER_READING_S 0.02
// Beyond this, the device spent much of the stretch waiting for the host.
#define MOST_SLOWDOWN 1.5
#define MOST_QUEUED_CALLS 4096.0

static Sensors read_sensors(Device *device) {
    Sensors sensors = {NAN, NAN, NAN, NAN, NAN, NAN, ""};
    if (device->backend->read_sensors) {
        device->backend->read_sensors(device, &sensors);
    }
    return sensors;
}

static void add_throttle_reasons(Conditions *conditions, char *reasons) {
    char *known = conditions->throttle;
    while (reasons) {
        const char *reason = strsep(&reasons, " ");
        if (!reason[0]) {
            continue;
        }
        if (known[0] == '\0' || strcmp(known, "none") == 0) {
            text_copy(known, sizeof conditions->throttle, reason);
        } else if (strcmp(reason, "none") != 0 && !text_has_word(known, reason)) {
            text_append(known, sizeof conditions->throttle, " %s", reason);
        }
    }
}

void conditions_observe(Device *device, Conditions *conditions) {
    Sensors now = read_sensors(device);
    // fmin and fmax pass over a NaN.
    conditions->clock_mhz = fmin(conditions->clock_mhz, now.clock_mhz);
    conditions->memory_clock_mhz = fmin(conditions->memory_clock_mhz, now.memory_clock_mhz);
    conditions->temperature_c = fmax(conditions->temperature_c, now.temperature_c);
    conditions->other_processes = fmax(conditions->other_processes, now.other_processes);
    add_throttle_reasons(conditions, now.throttle);
}

// The sensors are read while the calls run, so that the device is never seen idle.
static bool read_while_busy(Trial *trial, size_t calls, Sensors *sensors, Error *error) {
    Device *device = trial->job.device;
    bool ok = true;
    for (size_t i = 0; ok && i < calls; i++) {
        ok = trial_restore(trial, error) && trial->routine->run(&trial->job, error);
    }
    *sensors = read_sensors(device);
    // A read waits for the calls. A timer would too, but may hold the device idle until it stops.
    unsigned char byte = 0;
    return ok && device->backend->read(device, &byte, trial->job.outputs[0], 1, error);
}

bool conditions_measure_power(Trial *trial, double call_s, double *power_w, Error *error) {
    const size_t calls = (size_t)fmin(ceil(POWER_READING_S / call_s), MOST_QUEUED_CALLS);
    Sensors sensors = read_sensors(trial->job.device);
    *power_w = NAN;
    if (isnan(sensors.power_w) && isnan(sensors.energy_j)) {
        return true;
    }
    // The energy counter moves in steps, so it is compared from one step to another.
    struct {
        double energy_j, at_s;
    } first = {NAN, NAN}, last = first;
    double power_sum = 0;
    size_t readings = 0;
    double quickest_s = INFINITY; // of the readings, so that a passing hold-up does not count
    const double start_s = clock_seconds();
    while (readings < 2 || clock_seconds() - start_s < POWER_WINDOW_S) {
        const double before_j = sensors.energy_j;
        const double before_s = clock_seconds();
        if (!read_while_busy(trial, calls, &sensors, error)) {
            return false;
        }
        quickest_s = fmin(quickest_s, clock_seconds() - before_s);
        if (clock_seconds() - start_s < POWER_WARM_UP_S) {
            continue;
        }
        power_sum += sensors.power_w;
        readings++;
        if (sensors.energy_j > before_j) {
            last.energy_j = sensors.energy_j;
            last.at_s = clock_seconds();
            first = isnan(first.at_s) ? last : first;
        }
    }
    if (quickest_s > MOST_SLOWDOWN * call_s * (double)calls) {
        return true;
    }
    *power_w = last.at_s > first.at_s ? (last.energy_j - first.energy_j) / (last.at_s - first.at_s)
                                      : power_sum / (double)readings;
    return true;
}
