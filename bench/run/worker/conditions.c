#include "run/worker/conditions.h"

#include "support/clock.h"
#include "support/text.h"

#include <math.h>
#include <string.h>

#define POLL_S 0.005
#define BATCH_S 0.02
// Beyond this, the device spent much of the stretch waiting for the host.
#define MOST_SLOWDOWN 1.5
#define MOST_QUEUED_CALLS 4096.0

static Sensors read_sensors(Device *device) {
    Sensors sensors = {NAN, NAN, NAN, NAN, NAN, NAN, 0, ""};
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

static void keep_worst(Conditions *conditions, Sensors now) {
    // fmin and fmax pass over a NaN.
    conditions->clock_mhz = fmin(conditions->clock_mhz, now.clock_mhz);
    conditions->memory_clock_mhz = fmin(conditions->memory_clock_mhz, now.memory_clock_mhz);
    conditions->temperature_c = fmax(conditions->temperature_c, now.temperature_c);
    conditions->other_processes = fmax(conditions->other_processes, now.other_processes);
    add_throttle_reasons(conditions, now.throttle);
}

// Locking a plain mutex cannot fail.
static void *poll_sensors(void *argument) {
    SensorWatch *watch = argument;
    do {
        const Sensors sensors = read_sensors(watch->device);
        const double now_s = clock_seconds();
        (void)pthread_mutex_lock(&watch->lock);
        keep_worst(&watch->worst, sensors);
        power_meter_add(&watch->meter, &sensors, now_s);
        (void)pthread_mutex_unlock(&watch->lock);
    } while (side_thread_nap(&watch->thread, POLL_S));
    return NULL;
}

bool conditions_watch(SensorWatch *watch, Device *device, const Conditions *conditions,
                      Error *error) {
    *watch = (SensorWatch){.device = device,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .worst = *conditions,
                           .meter = power_meter_start(clock_seconds())};
    return !device->backend->read_sensors ||
           side_thread_start(&watch->thread, poll_sensors, watch, error);
}

void conditions_end_watch(SensorWatch *watch, Conditions *conditions) {
    side_thread_end(&watch->thread);
    *conditions = watch->worst;
}

static PowerMeter meter_of(SensorWatch *watch) {
    (void)pthread_mutex_lock(&watch->lock);
    const PowerMeter meter = watch->meter;
    (void)pthread_mutex_unlock(&watch->lock);
    return meter;
}

static bool run_batch(Trial *trial, size_t calls, Error *error) {
    Device *device = trial->job.device;
    bool ok = true;
    for (size_t i = 0; ok && i < calls; i++) {
        ok = trial_restore(trial, error) && trial->routine->run(&trial->job, error);
    }
    // A read waits for the calls. A timer would too, but may hold the device idle until it stops.
    unsigned char byte = 0;
    return ok && device->backend->read(device, &byte, trial->job.outputs[0], 1, error);
}

bool conditions_measure_power(Trial *trial, double call_s, double *power_w, Error *error) {
    const size_t calls = (size_t)fmin(ceil(BATCH_S / call_s), MOST_QUEUED_CALLS);
    const Sensors sensors = read_sensors(trial->job.device);
    *power_w = NAN;
    if (isnan(sensors.power_w) && isnan(sensors.energy_j)) {
        return true;
    }
    SensorWatch watch;
    Conditions unreported = result_empty().conditions; // these calls are not the timed ones
    if (!conditions_watch(&watch, trial->job.device, &unreported, error)) {
        return false;
    }
    PowerMeter meter;
    double quickest_s = INFINITY; // of the batches, so that a passing hold-up does not count
    bool ok = true;
    do {
        const double before_s = clock_seconds();
        ok = run_batch(trial, calls, error);
        quickest_s = fmin(quickest_s, clock_seconds() - before_s);
        meter = meter_of(&watch);
    } while (ok && !power_meter_is_done(&meter, clock_seconds()));
    conditions_end_watch(&watch, &unreported);
    if (quickest_s <= MOST_SLOWDOWN * call_s * (double)calls) {
        *power_w = power_meter_watts(&meter);
    }
    return ok;
}
