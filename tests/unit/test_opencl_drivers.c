// Which drivers the environment names, and in what order.
#include "backends/opencl/drivers.h"
#include "support/text.h"

#include <limits.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#undef fail
#include <cmocka.h>

static const char *const files[][2] = {{"b.icd", "libb.so\n"},
                                       {"a.icd", "/opt/liba.so.1\r\n"},
                                       {"again.icd", "libb.so"},
                                       {"empty.icd", ""},
                                       {"notes.txt", "libc.so\n"}};
static char folder[] = "/tmp/fp16bench-test-XXXXXX";
static Error error;

static const char *in_folder(const char *name) {
    static char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static int set_up(void **state) {
    (void)state;
    assert_non_null(mkdtemp(folder));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        FILE *file = fopen(in_folder(files[i][0]), "w");
        assert_non_null(file);
        assert_true(fputs(files[i][1], file) >= 0);
        assert_int_equal(fclose(file), 0);
    }
    return setenv("FP16BENCH_CACHE_DIR", folder, 1);
}

static int tear_down(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_int_equal(unlink(in_folder(files[i][0])), 0);
    }
    return rmdir(folder);
}

// The drivers' names, each followed by a space.
static const char *found_with(const char *vendors, const char *vendor_path, const char *libraries) {
    static char names[1024];
    Driver drivers[MOST_DRIVERS];
    size_t count;
    assert_int_equal(setenv("OCL_ICD_VENDORS", vendors, 1), 0);
    assert_int_equal(setenv("OPENCL_VENDOR_PATH", vendor_path, 1), 0);
    assert_int_equal(setenv("OCL_ICD_FILENAMES", libraries, 1), 0);
    const bool found = opencl_find_drivers(drivers, &count, &error);
    assert_int_equal(found, count > 0);
    names[0] = '\0';
    for (size_t i = 0; i < count; i++) {
        text_append(names, sizeof names, "%s ", drivers[i].name);
    }
    return names;
}

static void a_folder_gives_each_library_once_in_order(void **state) {
    (void)state;
    assert_string_equal(found_with(folder, "", ""), "/opt/liba.so.1 libb.so ");
    assert_string_equal(found_with("", folder, ""), "/opt/liba.so.1 libb.so ");
    assert_string_equal(found_with(folder, "", "libz.so::libb.so"),
                        "libz.so libb.so /opt/liba.so.1 ");
}

static void one_file_or_library_can_be_named(void **state) {
    (void)state;
    assert_string_equal(found_with(in_folder("b.icd"), "", ""), "libb.so ");
    assert_string_equal(found_with("b.icd", folder, ""), "libb.so ");
    assert_string_equal(found_with("libz.so.2", folder, ""), "libz.so.2 ");
}

static void a_variable_that_names_nothing_is_blamed(void **state) {
    (void)state;
    assert_string_equal(found_with(in_folder("absent"), folder, ""), "");
    assert_non_null(strstr(error.message, "OCL_ICD_VENDORS"));
    assert_string_equal(found_with("", in_folder("absent"), ""), "");
    assert_non_null(strstr(error.message, "OPENCL_VENDOR_PATH"));
}

// In a child, since a process can load only one driver.
static bool pins_on_the_first_processor(size_t threads) {
    int status;
    const pid_t child = fork();
    if (child == 0) {
        cpu_set_t first;
        OpenclHandle devices[MOST_DEVICES];
        size_t count;
        CPU_ZERO(&first);
        CPU_SET(0, &first);
        if (unsetenv("POCL_AFFINITY") != 0 || sched_setaffinity(0, sizeof first, &first) != 0) {
            _exit(2);
        }
        (void)opencl_load_driver(&(Driver){"libabsent.so"}, threads, devices, &count, &error);
        _exit(getenv("POCL_AFFINITY") != NULL);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    if (WEXITSTATUS(status) == 2) {
        skip();
    }
    return WEXITSTATUS(status) == 1;
}

static void pocl_is_pinned_only_to_processors_that_we_may_use(void **state) {
    (void)state;
    assert_true(pins_on_the_first_processor(1));
    assert_false(pins_on_the_first_processor(2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_gives_each_library_once_in_order),
        cmocka_unit_test(one_file_or_library_can_be_named),
        cmocka_unit_test(a_variable_that_names_nothing_is_blamed),
        cmocka_unit_test(pocl_is_pinned_only_to_processors_that_we_may_use)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
