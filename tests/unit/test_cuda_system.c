// Where libraries are looked for, and what is read from Linux's files, on made-up trees.
#include "backends/cuda/search_path.h"
#include "backends/cuda/system.h"
#include "support/text.h"
#include "tests/support/scratch.h"
#include "tests/support/testing.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int set_up(void **state) {
    return enter_scratch(state) || clearenv() || setenv("FP16BENCH_SYSTEM_ROOT", ".", 1);
}

static void set(const char *variable, const char *value) {
    assert_int_equal(setenv(variable, value, 1), 0);
}

// Those under the scratch folder, and the loader as "-".
static void assert_places(bool (*list)(SearchPath *, Error *), const char *expected) {
    char here[PATH_MAX];
    char found[1024] = "";
    SearchPath places;
    Error error;
    assert_non_null(getcwd(here, sizeof here));
    assert_true(list(&places, &error));
    for (size_t i = 0; i < places.count; i++) {
        const char *folder = places.folders[i];
        if (!folder[0] || strncmp(folder, here, strlen(here)) == 0) {
            text_append(found, sizeof found, " %s", folder[0] ? folder + strlen(here) + 1 : "-");
        }
    }
    search_path_free(&places);
    assert_string_equal(text_trim(found), expected);
}

static void what_the_user_loaded_comes_first(void **state) {
    (void)state;
    put("module", "x", "");
    put("toolkit/lib64", "x", "");
    put("conda/lib/python3.11/site-packages/nvidia/cudnn/lib", "x", "");
    put("home/.local/lib/python3.8/site-packages/nvidia/cublas/lib", "x", "");
    set("HOME", "home");
    set("CONDA_PREFIX", "conda");
    set("CUDA_HOME", "toolkit");
    set("LD_LIBRARY_PATH", ":absent:module::module/");
    assert_places(
        search_path_of_toolkit,
        "module toolkit/lib64 conda/lib/python3.11/site-packages/nvidia/cudnn/lib conda/lib "
        "- home/.local/lib/python3.8/site-packages/nvidia/cublas/lib");
    assert_places(search_path_of_driver, "-");
}

static void the_chosen_path_is_the_only_one(void **state) {
    (void)state;
    put("module", "x", "");
    put("a[1]{b,c}*", "x", "");
    put("a1b", "x", "");
    put("toolkit/lib64", "x", "");
    set("LD_LIBRARY_PATH", "module");
    set("FP16BENCH_CUDA_PATH", "a[1]{b,c}*:toolkit");
    assert_places(search_path_of_toolkit, "a[1]{b,c}* toolkit/lib64 toolkit");
    assert_places(search_path_of_driver, "a[1]{b,c}* toolkit/lib64 toolkit");
    set("FP16BENCH_CUDA_PATH", "");
    assert_places(search_path_of_toolkit, "module -");
}

static void only_a_gpu_of_nvidia_counts(void **state) {
    (void)state;
    put("dev", "nvidiactl", "");
    put("sys/bus/pci/devices/0000:00:02.0", "vendor", "0x8086\n");
    put("sys/bus/pci/devices/0000:00:02.0", "class", "0x030000\n");
    put("sys/bus/pci/devices/0000:01:00.1", "vendor", "0x10de\n");
    put("sys/bus/pci/devices/0000:01:00.1", "class", "0x040300\n");
    assert_false(system_has_nvidia_gpu());
    put("sys/bus/pci/devices/0000:01:00.1", "class", "0x030200\n");
    assert_true(system_has_nvidia_gpu());
}

static void a_gpu_may_be_hidden_on_purpose(void **state) {
    (void)state;
    static const char *const showing[] = {"0", "7,1", "GPU-8932f937"};
    static const char *const hiding[] = {"", "-1", "NoDevFiles"};
    put("dev", "nvidia3", "");
    for (size_t i = 0; i < COUNT_OF(showing); i++) {
        set("CUDA_VISIBLE_DEVICES", showing[i]);
        assert_true(system_has_nvidia_gpu());
        set("CUDA_VISIBLE_DEVICES", hiding[i]);
        assert_false(system_has_nvidia_gpu());
    }
}

static void assert_reads(void (*read_text)(char *, size_t), const char *expected) {
    char text[64] = "unset";
    read_text(text, sizeof text);
    assert_string_equal(text, expected);
}

static void both_kinds_of_driver_tell_their_version(void **state) {
    (void)state;
    assert_reads(system_driver_version, "");
    put("proc/driver/nvidia", "version",
        "NVRM version: NVIDIA UNIX x86_64 Kernel Module  470.256.02  Thu May  2 14:37:44 UTC "
        "2024\n");
    assert_reads(system_driver_version, "470.256.02");
    put("proc/driver/nvidia", "version",
        "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.95.05  Release Build\n");
    assert_reads(system_driver_version, "580.95.05");
}

static void a_jetson_tells_its_release_and_mode(void **state) {
    (void)state;
    assert_reads(jetson_release, "");
    assert_reads(jetson_power_mode, "");
    put("etc", "nv_tegra_release",
        "# R32 (release), REVISION: 7.1, GCID: 29818004, BOARD: t210ref\n");
    assert_reads(jetson_release, "L4T 32.7.1");
    put("var/lib/nvpmodel", "status", "pmode:0001 fmode:fanNull");
    assert_reads(jetson_power_mode, "1");
    put("etc", "nvpmodel.conf",
        "# < POWER_MODEL ID=id_num NAME=mode_name >\n< POWER_MODEL ID=10 NAME=MAXN >\n"
        "< POWER_MODEL ID=1 NAME=5W >\n");
    assert_reads(jetson_power_mode, "5W");
}

static void a_jetson_has_sensors_in_files(void **state) {
    (void)state;
    Sensors sensors;
    jetson_read_sensors(&sensors);
    assert_true(isnan(sensors.clock_mhz) && isnan(sensors.temperature_c));
    put("sys/class/devfreq/15340000.vic", "cur_freq", "115200000\n");
    put("sys/class/devfreq/17000000.gv11b", "cur_freq", "1377000000\n");
    put("sys/class/thermal/thermal_zone0", "type", "CPU-therm\n");
    put("sys/class/thermal/thermal_zone0", "temp", "51000\n");
    put("sys/class/thermal/thermal_zone1", "type", "GPU-therm\n");
    put("sys/class/thermal/thermal_zone1", "temp", "43500\n");
    jetson_read_sensors(&sensors);
    assert_near(sensors.clock_mhz, 1377, 0);
    assert_near(sensors.temperature_c, 43.5, 0);
    put("sys/class/thermal/thermal_zone1", "temp", "-256000\n");
    jetson_read_sensors(&sensors);
    assert_true(isnan(sensors.temperature_c));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, leave_scratch)

int main(void) {
    const struct CMUnitTest tests[] = {TEST(what_the_user_loaded_comes_first),
                                       TEST(the_chosen_path_is_the_only_one),
                                       TEST(only_a_gpu_of_nvidia_counts),
                                       TEST(a_gpu_may_be_hidden_on_purpose),
                                       TEST(both_kinds_of_driver_tell_their_version),
                                       TEST(a_jetson_tells_its_release_and_mode),
                                       TEST(a_jetson_has_sensors_in_files)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
