// Clocks, throttling and energy, on devices that have sensors.
#ifndef RUN_WORKER_CONDITIONS_H
#define RUN_WORKER_CONDITIONS_H

#include "run/worker/trial.h"

// Reads the sensors, and keeps the worst that has been seen.
void conditions_observe(Device *device, Conditions *conditions);

// The device's mean power over an unbroken stretch of calls, or NaN. Sensors update too seldom to
// tell alternating bursts apart. It is NaN too where the host cannot keep the device busy.
bool conditions_measure_power(Trial *trial, double call_s, double *power_w, Error *error);

#endif
