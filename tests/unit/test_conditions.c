// What is kept of a device's sensors over several readings.
#include "run/worker/conditions.h"
#include "support/text.h"
#include "tests/support/testing.h"

static void read_throttle(Device *device, Sensors *sensors) {
    text_copy(sensors->throttle, sizeof sensors->throttle, device->state);
}

static void each_reason_for_throttling_is_kept_once(void **state) {
    (void)state;
    char readings[][32] = {"none", "hardware_thermal", "", "thermal power_cap", "none", "thermal"};
    const Backend backend = {.read_sensors = read_throttle};
    Conditions conditions = result_empty().conditions;
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        conditions_observe(&(Device){.backend = &backend, .state = readings[i]}, &conditions);
    }
    assert_string_equal(conditions.throttle, "hardware_thermal thermal power_cap");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_reason_for_throttling_is_kept_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
