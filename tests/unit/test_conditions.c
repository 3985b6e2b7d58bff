// What is kept of a device's sensors over several readings.
#include "run/worker/conditions.h"
#include "support/text.h"
#include "tests/support/testing.h"

#include <math.h>

static void read_throttle(Device *device, Sensors *sensors) {
    text_copy(sensors->throttle, sizeof sensors->throttle, device->state);
}

static void each_reason_for_throttling_is_kept_once(void **state) {
    (void)state;
    char readings[][32] = {"none", "hardware_thermal", "", "thermal power_cap", "none", "thermal"};
    const Backend backend = {.read_sensors = read_throttle};
    Conditions conditions = result_empty().conditions;
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        Device device = {.backend = &backend, .state = readings[i]};
        SensorWatch watch;
        Error error;
        assert_true(conditions_watch(&watch, &device, &conditions, &error));
        conditions_end_watch(&watch, &conditions);
    }
    assert_string_equal(conditions.throttle, "hardware_thermal thermal power_cap");
}

// A card whose load rose from 50 W to 200 W at time 0, as NVML shows it.
static Sensors nvml_at(double now_s, double phase_s, bool has_counter) {
    const double step_s = 0.1 * floor((now_s - phase_s) / 0.1) + phase_s;
    return (Sensors){.power_w = 50 + 150 * fmin(now_s, 1),
                     .power_lag_s = 1,
                     .energy_j = has_counter ? 1e6 + (step_s < 0 ? 50 : 200) * step_s : NAN};
}

// The thread that polls is kept from its work for 60 ms, from `stall_s` on.
static double metered_watts(double phase_s, bool has_counter, double stall_s) {
    PowerMeter meter = power_meter_start(0);
    for (int tick = 0; !power_meter_is_done(&meter, 0.0053 * tick); tick++) {
        const double now_s = 0.0053 * tick;
        const Sensors sensors = nvml_at(now_s, phase_s, has_counter);
        if (now_s < stall_s || now_s > stall_s + 0.06) {
            power_meter_add(&meter, &sensors, now_s);
        }
    }
    return power_meter_watts(&meter);
}

static void energy_is_taken_over_whole_steps_whenever_they_come(void **state) {
    (void)state;
    for (int phase = 0; phase < 10; phase++) {
        for (int stall = 0; stall < 14; stall++) {
            assert_near(metered_watts(0.01 * phase, true, 0.05 * stall), 200, 3);
        }
    }
}

static void a_mean_power_is_read_only_once_it_is_all_of_this_load(void **state) {
    (void)state;
    assert_near(metered_watts(0, false, INFINITY), 200, 1e-9);
}

static void a_counter_that_stands_still_leaves_the_power_or_nothing(void **state) {
    (void)state;
    PowerMeter meter = power_meter_start(0);
    power_meter_add(&meter, &(Sensors){.energy_j = 7, .power_w = NAN}, 1);
    assert_false(power_meter_is_done(&meter, 1));
    assert_true(isnan(power_meter_watts(&meter)));
    power_meter_add(&meter, &(Sensors){.energy_j = 7, .power_w = 90}, 3);
    assert_true(power_meter_is_done(&meter, 3));
    assert_near(power_meter_watts(&meter), 90, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_reason_for_throttling_is_kept_once),
        cmocka_unit_test(energy_is_taken_over_whole_steps_whenever_they_come),
        cmocka_unit_test(a_mean_power_is_read_only_once_it_is_all_of_this_load),
        cmocka_unit_test(a_counter_that_stands_still_leaves_the_power_or_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
