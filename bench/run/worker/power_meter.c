#include "run/worker/power_meter.h"

#include <math.h>

#define WARM_UP_S 0.15
#define WINDOW_S 0.38 // NVML's energy counter steps every 100 ms, so this takes four steps
#define GIVE_UP_S 3.0
// A step came between two readings. If those are further apart than this, its time is unknown.
#define WIDEST_GAP_S 0.025

PowerMeter power_meter_start(double now_s) {
    const EnergyReading none = {NAN, NAN};
    return (PowerMeter){.start_s = now_s, .latest = none, .first_step = none, .last_step = none};
}

void power_meter_add(PowerMeter *meter, const Sensors *sensors, double now_s) {
    const double warm_s = now_s - meter->start_s - WARM_UP_S;
    const double gap_s = now_s - meter->latest.at_s;
    if (warm_s >= 0 && sensors->energy_j > meter->latest.energy_j && gap_s <= WIDEST_GAP_S) {
        meter->last_step = (EnergyReading){sensors->energy_j, now_s - gap_s / 2};
        if (isnan(meter->first_step.at_s)) {
            meter->first_step = meter->last_step;
        }
    }
    meter->latest = (EnergyReading){sensors->energy_j, now_s};
    if (warm_s >= sensors->power_lag_s && !isnan(sensors->power_w)) {
        meter->power_sum_w += sensors->power_w;
        meter->power_count++;
        meter->power_span_s = warm_s - sensors->power_lag_s;
    }
}

static double counter_span_s(const PowerMeter *meter) {
    return meter->last_step.at_s - meter->first_step.at_s;
}

bool power_meter_is_done(const PowerMeter *meter, double now_s) {
    const bool has_counter = !isnan(meter->latest.energy_j);
    return (has_counter ? counter_span_s(meter) : meter->power_span_s) >= WINDOW_S ||
           now_s - meter->start_s >= GIVE_UP_S;
}

double power_meter_watts(const PowerMeter *meter) {
    if (counter_span_s(meter) >= WINDOW_S) {
        return (meter->last_step.energy_j - meter->first_step.energy_j) / counter_span_s(meter);
    }
    return meter->power_count > 0 ? meter->power_sum_w / (double)meter->power_count : NAN;
}
