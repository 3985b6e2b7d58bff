// Clocks, throttling and energy, on devices that have sensors. A card slows down only under load,
// so they are read by a second thread while the calls run.
#ifndef RUN_WORKER_CONDITIONS_H
#define RUN_WORKER_CONDITIONS_H

#include "run/worker/power_meter.h"
#include "run/worker/trial.h"
#include "support/side_thread.h"

typedef struct {
    Device *device;
    SideThread thread;
    pthread_mutex_t lock; // of what follows
    Conditions worst;
    PowerMeter meter;
} SensorWatch;

// Between these two, the sensors are read at least once, and `conditions` keep the worst of that.
bool conditions_watch(SensorWatch *watch, Device *device, const Conditions *conditions,
                      Error *error);
void conditions_end_watch(SensorWatch *watch, Conditions *conditions);

// The device's mean power over an unbroken stretch of calls, or NaN. Sensors update too seldom to
// tell alternating bursts apart. It is NaN too where the host cannot keep the device busy.
bool conditions_measure_power(Trial *trial, double call_s, double *power_w, Error *error);

#endif
