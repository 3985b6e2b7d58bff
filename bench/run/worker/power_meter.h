// The mean power of a steady load, from readings of sensors that update seldom and late.
#ifndef RUN_WORKER_POWER_METER_H
#define RUN_WORKER_POWER_METER_H

#include "backends/backend.h"

typedef struct {
    double energy_j, at_s;
} EnergyReading;

typedef struct {
    double start_s; // of the load
    EnergyReading latest;
    EnergyReading first_step, last_step; // of the energy counter
    double power_sum_w, power_span_s;
    size_t power_count;
} PowerMeter;

PowerMeter power_meter_start(double now_s);
void power_meter_add(PowerMeter *meter, const Sensors *sensors, double now_s);

// Whether it has seen enough, or has waited in vain for that.
bool power_meter_is_done(const PowerMeter *meter, double now_s);

// From whole steps of the energy counter, or else from the power readings. NaN without either.
double power_meter_watts(const PowerMeter *meter);

#endif
