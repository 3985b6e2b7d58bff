// Limits of cgroups, on made-up trees of both versions.
#include "support/host.h"
#include "support/text.h"
#include "tests/support/scratch.h"
#include "tests/support/testing.h"

static void version_2_takes_the_tightest_parent(void **state) {
    (void)state;
    put(".", "cgroup", "0::/slurm/job\n");
    put("slurm/job", "memory.max", "max\n");
    put("slurm/job", "cpu.max", "max 100000\n");
    assert_true(cgroup_free_bytes("cgroup", ".") == SIZE_MAX);
    assert_true(cgroup_processors("cgroup", ".") == SIZE_MAX);

    put("slurm", "memory.max", "1000\n");
    put("slurm", "memory.current", "700\n");
    put("slurm", "memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n");
    put("slurm", "cpu.max", "350000 100000\n");
    assert_int_equal(cgroup_free_bytes("cgroup", "."), 600);
    assert_int_equal(cgroup_processors("cgroup", "."), 3);
}

// A container sees the host's path in its membership, but has its own group mounted at the top.
static void version_1_in_a_container(void **state) {
    (void)state;
    put(".", "cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n");
    put("memory", "memory.limit_in_bytes", "1000\n");
    put("memory", "memory.usage_in_bytes", "1200\n");
    put("cpu,cpuacct", "cpu.cfs_quota_us", "50000\n");
    put("cpu,cpuacct", "cpu.cfs_period_us", "100000\n");
    assert_int_equal(cgroup_free_bytes("cgroup", "."), 0);
    assert_int_equal(cgroup_processors("cgroup", "."), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(version_2_takes_the_tightest_parent, enter_scratch,
                                        leave_scratch),
        cmocka_unit_test_setup_teardown(version_1_in_a_container, enter_scratch, leave_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
