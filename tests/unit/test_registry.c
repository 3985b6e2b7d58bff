// Each back end answers to the name in its row, by which reports know it.
#include "backends/registry.h"
#include "tests/support/testing.h"

static void a_back_end_has_the_name_in_its_row(void **state) {
    (void)state;
#define SAME_NAME(backend, row_name, ...) assert_string_equal((backend).name, row_name);
    BACKEND_ROWS(SAME_NAME)
}

static void a_back_end_lists_builtin_first_with_every_workload(void **state) {
    (void)state;
    for (const Backend *const *backend = backends; *backend; backend++) {
        const Implementation *first = (*backend)->implementations[0];
        assert_non_null(backend_info((*backend)->name));
        assert_string_equal(first->name, "builtin");
        for (Workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
            assert_non_null(first->routines[workload]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_back_end_has_the_name_in_its_row),
        cmocka_unit_test(a_back_end_lists_builtin_first_with_every_workload)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
