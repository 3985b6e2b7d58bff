// The ledger of a run's wall time, on made-up times.
#include "process/ledger.h"
#include "tests/support/testing.h"

static void every_moment_is_in_one_category(void **state) {
    (void)state;
    char text[256];
    ledger_open(100);
    ledger_enter(TIME_CHECKING, 101);
    ledger_enter(TIME_TIMING, 103);
    ledger_enter(TIME_CHECKING, 113);
    ledger_enter(TIME_TIMING, 115);
    ledger_enter(TIME_REPORT, 119);
    ledger_enter(TIME_OTHER, 120);
    ledger_describe(text, sizeof text);
    assert_string_equal(text, "20.0 s: timing 14.0, report 1.0; overhead 5.0 s (25%): "
                              "checking 4.0, start-up and the rest 1.0");
}

static void a_late_message_counts_no_moment_twice(void **state) {
    (void)state;
    ledger_open(100);
    ledger_enter(TIME_CHECKING, 104);
    ledger_enter(TIME_TIMING, 102);
    ledger_enter(TIME_OTHER, 110);
    assert_near(ledger_total_s(), 10, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_moment_is_in_one_category),
        cmocka_unit_test(a_late_message_counts_no_moment_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
