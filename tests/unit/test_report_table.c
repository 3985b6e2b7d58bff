// The table that ends a run: which speedups are claimed, and how they are laid out.
#include "reports/report.h"
#include "support/unicode.h"
#include "tests/support/report_fixture.h"

#include <math.h>
#include <string.h>

#define CUBE "gemm 100x100x100"

static void assert_line(Fixture *fixture, const char *part, const char *expected) {
    assert_string_equal(fixture_line(fixture, fixture_table(fixture), part), expected);
}

static void add_miss(Fixture *fixture, const char *shape, const char *impl, Precision precision,
                     Status status, const char *reason) {
    // It keeps a very good time, which nothing may use.
    error_set(&fixture_row(fixture, shape, impl, precision, 1e-6)->result.outcome, status, "%s",
              reason);
}

static void baseline_is_the_fastest_correct_fp32(void **state) {
    Fixture *fixture = *state;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP32, 4e-3);
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16_ACC32, 1e-3);
    fixture_row(fixture, CUBE, "openblas", PRECISION_FP32, 2e-3);
    assert_line(fixture, "100x", "100x100x100 openblas 2 ms 1.00 2.5e-7 2.00x 3.3e-4");

    assert_holds(fixture_table(fixture), "In 1 speedup the implementation differs");

    add_miss(fixture, CUBE, "onednn", PRECISION_FP32, STATUS_WRONG, "an edge was dropped");
    assert_line(fixture, "100x", "100x100x100 openblas 2 ms! 1.00 2.5e-7 2.00x 3.3e-4");
    assert_line(
        fixture, "wrong:",
        "wrong: an edge was dropped. This affects 1 row of onednn fp32 on GEMM 100x100x100.");
}

static void speedup_and_error_come_from_one_row(void **state) {
    Fixture *fixture = *state;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP32, 2e-3);
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3);
    fixture_row(fixture, CUBE, "onednn", PRECISION_FP16, 5e-4)->result.accuracy.error = 0.25;
    assert_line(fixture, "100x", "100x100x100 builtin 2 ms 1.00 2.5e-7 4.00x 2.5e-1");
}

static void no_speedup_crosses_a_setting_or_a_case(void **state) {
    Fixture *fixture = *state;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP32, 2e-3);
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3)->cache = CACHE_COLD;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3)->threads = 8;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3)->device_id = "cpu:1";
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3)->host = "other";
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3)->source = SOURCE_MODELLED;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3)->subject.problem.seed = 2;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3)->subject.operands = "a.npy b.npy";
    const char *table = fixture_table(fixture);
    assert_lacks(table, "2.00x");
    assert_int_equal(occurrences(table, "Chip (cpu:"), 5);
    assert_holds(table, "Chip (cpu:0) on host, cold, 2 threads: measured, cold cache, 2 threads");
    assert_holds(table, "\nChip: modelled");
    assert_line(fixture, "seed=2", "100x100x100 seed=2 not run no fp32 3.3e-4");
}

static void only_correct_native_times_give_a_speedup(void **state) {
    Fixture *fixture = *state;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP32, 2e-3);
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3)->result.arithmetic =
        ARITHMETIC_EMULATED;
    assert_line(fixture, "100x", "100x100x100 builtin 2 ms 1.00 2.5e-7 emulated 3.3e-4");

    fixture->rows[1].result.arithmetic = ARITHMETIC_NATIVE;
    for (Status status = STATUS_OK + 1; status < STATUS_COUNT; status++) {
        error_set(&fixture->rows[1].result.outcome, status, "the reason");
        const char *table = fixture_table(fixture);
        assert_lacks(table, "2.00x");
        assert_lacks(table, "3.3e-4");
        assert_holds(fixture_line(fixture, table, "the reason"), status_names[status]);
    }
}

static void an_interval_that_includes_one_is_marked(void **state) {
    Fixture *fixture = *state;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP32, 1.03e-3);
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3);
    assert_lacks(fixture_table(fixture), "~");
    fixture->rows[1].result.timing.high_s = 1.025e-3;
    assert_holds(fixture_table(fixture), "1.03x~");
    assert_holds(fixture_table(fixture), "~ within the noise");
    fixture->rows[1].result.timing.high_s = NAN;
    assert_holds(fixture_table(fixture), "1.03x?");
}

static void cases_can_be_told_apart(void **state) {
    static const char *const convolutions[][2] = {
        {"k=6,pad=1", "1x4x8x8 6 3x3"},
        {"k=4,pad=1,groups=4", "1x4x8x8 dw 3x3"},
        {"k=6,pad=0", "1x4x8x8 6 3x3 p0"},
        {"k=6,pad=1x0", "1x4x8x8 6 3x3 p1x0"},
        {"k=6,pad=1x1x0x0", "1x4x8x8 6 3x3 p1x1x0x0"},
        {"k=6,pad=2,dilation=2,stride=1x2,groups=2", "1x4x8x8 6 3x3 s1x2 d2 g2"}};
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(convolutions); i++) {
        fixture_row(
            fixture,
            arena_text(&fixture->arena, "conv n=1,c=4,h=8,w=8,r=3,s=3,%s", convolutions[i][0]),
            "builtin", PRECISION_FP32, 1e-3);
    }
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP32, 1)->subject.problem.scale = 300;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP32, 1)->subject.problem.inputs =
        INPUTS_NORMAL;
    const char *table = fixture_table(fixture);
    for (size_t i = 0; i < COUNT_OF(convolutions); i++) {
        const char *shape = convolutions[i][1];
        assert_holds(fixture_line(fixture, table, shape),
                     arena_text(&fixture->arena, "%s builtin", shape));
    }
    assert_holds(table, "100x100x100 scale=300");
    assert_holds(table, "100x100x100 normal");
    assert_holds(table, "otherwise: uniform inputs, scale 1, seed 1");
}

static void each_reason_is_given_once(void **state) {
    Fixture *fixture = *state;
    for (int size = 1; size <= 20; size++) {
        const char *shape = arena_text(&fixture->arena, "qr %dx7", size);
        const char *slow =
            arena_text(&fixture->arena, "it would take %d.5 %s", size, size % 2 ? "s" : "ms");
        fixture_row(fixture, shape, "builtin", PRECISION_FP32, 1e-3);
        add_miss(fixture, shape, "builtin", PRECISION_FP16, STATUS_SKIPPED, slow);
        fixture->rows[fixture->count - 1].result.outcome.code = REASON_TOO_SLOW;
        add_miss(fixture, shape, "openblas", PRECISION_FP32, STATUS_SKIPPED, slow);
        fixture->rows[fixture->count - 1].result.outcome.code = REASON_TOO_SLOW;
        add_miss(fixture, shape, "openblas", PRECISION_FP16, STATUS_UNSUPPORTED, "only fp32");
        add_miss(fixture, shape, "openblas", PRECISION_TENSOR_ACC32, STATUS_UNSUPPORTED,
                 "only fp32");
        add_miss(fixture, shape, "builtin", PRECISION_TENSOR_ACC32, STATUS_UNSUPPORTED, "no cores");
        add_miss(fixture, shape, "builtin", PRECISION_TENSOR_ACC16, STATUS_UNSUPPORTED, "no cores");
    }
    const char *table = fixture_table(fixture);
    assert_int_equal(occurrences(table, "would take"), 1);
    assert_holds(fixture_line(fixture, arena_text(&fixture->arena, "%s", table), "skipped:"),
                 "40 rows of builtin fp16; openblas fp32 on all 20 cases");
    assert_int_equal(occurrences(table, "tensor-acc32"), 1);
    assert_holds(table, "tensor-acc32 and tensor-acc16: unsupported (no cores)");
    assert_lacks(table, "only fp32");
}

static void without_fp32_the_table_shows_times(void **state) {
    Fixture *fixture = *state;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP16, 1e-3);
    assert_line(fixture, "100x", "100x100x100 1 ms 3.3e-4");
}

static size_t widest_line(Fixture *fixture, const char *text) {
    size_t widest = 0;
    for (; *text; text += strcspn(text, "\n") + 1) {
        const char *line = arena_text(&fixture->arena, "%.*s", (int)strcspn(text, "\n"), text);
        widest = max_size(widest, unicode_width(line));
    }
    return widest;
}

static void add_labelled_cases(Fixture *fixture, Precision first, Precision last) {
    static const char *const labels[] = {"行列の積", "cafe\u0301", "\033[31mred\nline\xff\xc2\x9b",
                                         "a label that is far too long to share its line"};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        for (Precision precision = first; precision <= last; precision++) {
            fixture_row(fixture, "conv n=8,c=3,h=224,w=224,k=64,r=7,s=7,stride=2,pad=3", "openblas",
                        precision, 1.23e-2)
                ->subject.label = labels[i];
        }
    }
}

static void any_label_fits_and_lines_up(void **state) {
    Fixture *fixture = *state;
    add_labelled_cases(fixture, PRECISION_FP32, PRECISION_FP16);
    const char *table = fixture_table(fixture);
    assert_int_equal(widest_line(fixture, table), 100);
    assert_holds(table, "\na label that is far too long to share its line\n");
    assert_holds(table, " [31mred line? ");
    assert_lacks(table, "\033");
    // Four wide characters take 12 bytes and 8 columns; an accent takes 2 bytes and no column.
    const char *wide = strstr(table, "行");
    const char *accented = strstr(table, "cafe");
    assert_int_equal(strstr(wide, "openblas") - wide - 4,
                     strstr(accented, "openblas") - accented - 2);

    add_labelled_cases(fixture, PRECISION_TENSOR_ACC32, PRECISION_TENSOR_ACC16);
    assert_int_equal(widest_line(fixture, fixture_table(fixture)), 132);
}

static void a_full_disk_is_reported(void **state) {
    Fixture *fixture = *state;
    fixture_row(fixture, CUBE, "builtin", PRECISION_FP32, 1e-3);
    FILE *full = fopen("/dev/full", "w");
    assert_non_null(full);
    Error error;
    assert_false(report_print_table(full, fixture->rows, fixture->count, &error));
    assert_string_equal(error.message, "cannot print the table: No space left on device");
    fclose(full);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(baseline_is_the_fastest_correct_fp32),
        fixture_test(speedup_and_error_come_from_one_row),
        fixture_test(no_speedup_crosses_a_setting_or_a_case),
        fixture_test(only_correct_native_times_give_a_speedup),
        fixture_test(an_interval_that_includes_one_is_marked),
        fixture_test(cases_can_be_told_apart),
        fixture_test(each_reason_is_given_once),
        fixture_test(without_fp32_the_table_shows_times),
        fixture_test(any_label_fits_and_lines_up),
        fixture_test(a_full_disk_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
