// report.md, report.html and plots/.
#include "reports/plots/gnuplot.h"
#include "reports/report.h"
#include "tests/support/report_fixture.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static Row *add_pair(Fixture *fixture, const char *shape, double speedup) {
    fixture_row(fixture, shape, "builtin", PRECISION_FP32, 2e-3);
    return fixture_row(fixture, shape, "builtin", PRECISION_FP16_ACC32, 2e-3 / speedup) - 1;
}

static const char *text_report(Fixture *fixture) {
    fixture_without_gnuplot(fixture);
    fixture_report(fixture);
    return fixture_file(fixture, "report.md");
}

static void sentences_come_from_the_rows(void **state) {
    Fixture *fixture = *state;
    add_pair(fixture, "gemm 100x100x100", 4)[1].result.accuracy.error = 0.5;
    add_pair(fixture, "gemm 200x100x100", 2);
    add_pair(fixture, "qr 64x64", 1.01);
    add_pair(fixture, "qr 32x32", 0.5);
    error_set(&add_pair(fixture, "qr 16x16", 9)[1].result.outcome, STATUS_OVERFLOW, "too large");
    fixture_row(fixture, "gemm 100x100x100", "openblas", PRECISION_FP32, 1.5e-3);
    const char *text = text_report(fixture);
    assert_holds(text, "In 1 speedup the implementation differs from the baseline's");
    assert_holds(text, "Over each implementation's own fp32, the median is 1.50x in fp16-acc32.");
    assert_holds(text, "On QR 32x32 with builtin fp16-acc32, it takes 2.00x as long");
    assert_holds(text, "overflow on 1 case (fp16-acc32), values too small on 1 case (fp16-acc32)");
}

static void details_give_intervals_and_peaks(void **state) {
    Fixture *fixture = *state;
    add_pair(fixture, "gemm 100x100x100", 2)[1].peak_gbps = 0.1;
    fixture_row(fixture, "gemm 100x100x100", "builtin", PRECISION_FP16, 7.77e-3)
        ->result.arithmetic = ARITHMETIC_EMULATED;
    const char *text = text_report(fixture);
    assert_holds(text,
                 "| fp32 | builtin | baseline |  | 2 ms | 1.98 ms to 2.02 ms | 1.00 | 25% A |");
    assert_holds(text, "| 2.00x | 1.96 to 2.04 | 1 ms | 990 us to 1.01 ms | 2.00 | 60% B |");
    assert_holds(text, "| fp16 | builtin, emulated | 3.3e-4 |");
    assert_lacks(text, "7.77");
    assert_holds(text, "\n    fp16bench --suite quick\n");
}

static void a_run_without_results_still_has_a_report(void **state) {
    Fixture *fixture = *state;
    assert_holds(text_report(fixture), "as nothing was timed");
    Row *rows = add_pair(fixture, "qr 8x8", 2);
    error_set(&rows[0].result.outcome, STATUS_CRASHED, "the worker died");
    error_set(&rows[1].result.outcome, STATUS_TIMEOUT, "the worker hung");
    text_report(fixture);
    const char *text = fixture_file(fixture, "report.md");
    assert_holds(text, "2 rows failed");
    assert_holds(text,
                 "**crashed:** the worker died. This affects 1 row of builtin fp32 on QR 8x8.");
    assert_holds(text, "the worker hung");
    assert_lacks(text, "2.00x");
}

static Error *add_outcome(Fixture *fixture, size_t size) {
    const char *shape = arena_text(&fixture->arena, "gemm %zux8x8", size);
    return &add_pair(fixture, shape, 2)[1].result.outcome;
}

static void add_coded(Fixture *fixture, size_t size, ReasonCode code, const char *reason) {
    Error *outcome = add_outcome(fixture, size);
    error_set_reason(outcome, code, "%s", reason);
}

static void a_reason_is_given_once_and_hides_no_other(void **state) {
    Fixture *fixture = *state;
    add_coded(fixture, 1, REASON_TOO_LARGE, "it needs 12 GB");
    add_coded(fixture, 2, REASON_TOO_LARGE, "it needs 4.8 TB");
    add_coded(fixture, 3, REASON_BUFFER_LIMIT, "it needs a buffer of 3 GB");
    error_set(add_outcome(fixture, 4), STATUS_ERROR, "a launch failed with code 5");
    error_set(add_outcome(fixture, 5), STATUS_ERROR, "a launch failed with code 700");
    add_coded(fixture, 6, REASON_NO_WORKLOAD, "it has no conv");
    add_coded(fixture, 7, REASON_NO_WORKLOAD, "it has no qr");
    for (size_t size = 10; size < 60; size++) {
        error_set(add_outcome(fixture, size), STATUS_WRONG, "output %zu is off", size);
    }
    add_pair(fixture, "gemm 100x100x100", 2);
    const char *text = text_report(fixture);
    assert_holds(text, "it needs 12 GB (the first row's figures). This affects 2 rows");
    assert_holds(text, "it needs a buffer of 3 GB. This affects 1 row");
    assert_holds(text, "code 5. This affects 1 row");
    assert_holds(text, "code 700. This affects 1 row");
    assert_holds(text, "it has no conv. This affects 1 row");
    assert_holds(text, "it has no qr. This affects 1 row");
    assert_holds(text, "**wrong:** the CSV has further reasons. This affects 30 rows");
}

static void a_notice_comes_first(void **state) {
    Fixture *fixture = *state;
    add_pair(fixture, "qr 8x8", 2);
    assert_lacks(text_report(fixture), "Warning");
    fixture->notice = "<GPU> needs CUDA 12";
    const char *text = text_report(fixture);
    assert_ptr_equal(strstr(text, "> **Warning:** &lt;GPU\\> needs CUDA 12\n"), text);
    const char *html = fixture_file(fixture, "report.html");
    assert_holds(html, "<main>\n<p class=\"alarm\"><strong>Warning:</strong> &lt;GPU&gt; needs");
    assert_holds(html, "<title>How much faster");
}

static void users_text_stays_text(void **state) {
    static const char label[] = "'`echo A`\"7 @m <b>|x_1^2\\n&#x]]>";
    Fixture *fixture = *state;
    Row *rows = add_pair(fixture, "gemm 8x8x8", 2);
    for (Row *row = rows; row < rows + 2; row++) {
        row->subject.label = label;
        row->device = "<img src=x>\"\nprint 1/0 #\xff";
        row->command = "fp16bench --dim '</code>'";
    }
    assert_string_equal(fixture_report(fixture).message, "");
    const char *html = fixture_file(fixture, "report.html");
    assert_holds(html, "'`echo A`&quot;7 @m &lt;b&gt;|x_1^2\\n&amp;#x]]&gt;");
    assert_holds(html, "&lt;/code&gt;");
    assert_lacks(html, "<img src=x");
    assert_lacks(html, "\xff");
    assert_holds(fixture_file(fixture, "report.md"),
                 "| '\\`echo A\\`\"7 @&#8288;m &lt;b\\>\\|x\\_1^2\\\\n&amp;\\#x\\]\\]\\> |");
    const char *svg = fixture_file(fixture, "plots/device1-speedup.svg");
    assert_holds(svg, "'`echo A`\"7 @m &lt;b>|x_1^2\\n&amp;\u2060#x]]\u2060>");
    assert_holds(svg, "&lt;img src=x>\" print 1/0 #?");
}

static void curves_need_cases_that_differ_in_one_number(void **state) {
    Fixture *fixture = *state;
    static const char *const shapes[] = {"gemm 8x8x4096",   "gemm 8x8x16",     "gemm 8x9x256",
                                         "qr 8x8:cond=1e2", "qr 8x8:cond=1e4", "qr 8x8:cond=1e6"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        add_pair(fixture, shapes[i], 2)->result.accuracy.orthogonality = 0.125;
    }
    Row *rows = add_pair(fixture, "gemm 8x8x64", 2);
    rows[0].subject.problem.inputs = rows[1].subject.problem.inputs = INPUTS_POSITIVE;
    assert_string_equal(fixture_report(fixture).message, "");
    assert_null(fixture_file(fixture, "plots/device1-error-by-k-1.dat"));
    assert_holds(fixture_file(fixture, "plots/device1-orthogonality-by-condition-1.dat"),
                 "\n10000 0.125 ");

    add_pair(fixture, "gemm 8x8x256", 2);
    assert_string_equal(fixture_report(fixture).message, "");
    assert_holds(fixture_file(fixture, "plots/device1-error-by-k-1.dat"),
                 "# fp16-acc32 (builtin)\n16 0.00033 16 16 16 0.00033 0\n256 0.00033 ");
    assert_int_equal(occurrences(fixture_file(fixture, "report.html"), "data:image/svg"), 12);
}

static void plots_of_many_cases_keep_the_extremes(void **state) {
    Fixture *fixture = *state;
    for (int m = 1; m <= 1000; m++) {
        add_pair(fixture, arena_text(&fixture->arena, "gemm %dx8x8", m), 1 + m * 7 % 1000 / 100.0);
    }
    assert_string_equal(fixture_report(fixture).message, "");
    const char *data = fixture_file(fixture, "plots/device1-speedup.dat");
    assert_int_equal(occurrences(data, "# gemm"), 24);
    assert_holds(data, " # gemm 1000x8x8"); // the least, at 1
    assert_holds(data, "\n10.99 ");
    assert_holds(fixture_file(fixture, "report.md"), "24 of the 1000 cases");
}

static void assert_text_only(Fixture *fixture, const char *cause) {
    const Error warning = fixture_report(fixture);
    assert_int_not_equal(warning.status, STATUS_OK);
    assert_holds(warning.message, cause);
    assert_holds(warning.message, "run 'gnuplot *.gp' in");
    assert_holds(fixture_file(fixture, "report.html"), "2.00x");
    assert_lacks(fixture_file(fixture, "report.md"), ".svg");
    assert_non_null(fixture_file(fixture, "plots/device1-error.gp"));
    assert_null(fixture_file(fixture, "plots/device1-speedup.svg"));
}

static void the_text_is_written_whatever_gnuplot_does(void **state) {
    Fixture *fixture = *state;
    add_pair(fixture, "gemm 8x8x8", 2);
    fixture_without_gnuplot(fixture);
    assert_text_only(fixture, "gnuplot was not found");
    fixture_with_gnuplot(fixture, "printf 'set terminal\\n  line 4: no svg\\n\\n' >&2; exit 1");
    assert_text_only(fixture, "gnuplot failed (line 4: no svg)");
    fixture_with_gnuplot(fixture, "echo '<svg>' > device1-speedup.svg");
    assert_text_only(fixture, "no whole picture");
    fixture_with_gnuplot(fixture, "kill -KILL $$");
    assert_text_only(fixture, "gnuplot was stopped");

    Error error;
    fixture_with_gnuplot(fixture, "exec sleep 600");
    assert_false(gnuplot_run(fixture->folder.text, (const char *[]){"any.gp"}, 1, 0.05, &error));
    assert_int_equal(error.status, STATUS_TIMEOUT);
}

// A limit on the size of files stands in for a full disk.
static void a_failed_write_leaves_the_earlier_report(void **state) {
    Fixture *fixture = *state;
    add_pair(fixture, "gemm 8x8x8", 2);
    const char *before = text_report(fixture);
    add_pair(fixture, "gemm 9x9x9", 3);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    static const struct {
        rlim_t bytes;
        const char *gnuplot, *file;
    } limits[] = {{100, "exit 1", ".gp"},
                  {9000, "exit 1", "/report.html"},
                  {9000, "head -c 9999 /dev/zero > summary.png", "/plots/summary.png"}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        Error warning;
        Error error;
        fixture_with_gnuplot(fixture, limits[i].gnuplot);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limits[i].bytes, usual.rlim_max}),
                         0);
        const bool written = fixture_write(fixture, (Preface){0}, &warning, &error);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
        assert_false(written);
        assert_holds(error.message,
                     arena_text(&fixture->arena, "%s: File too large", limits[i].file));
        assert_lacks(error.message, "draft");
        assert_string_equal(fixture_file(fixture, "report.md"), before);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(sentences_come_from_the_rows),
        fixture_test(details_give_intervals_and_peaks),
        fixture_test(a_run_without_results_still_has_a_report),
        fixture_test(a_reason_is_given_once_and_hides_no_other),
        fixture_test(a_notice_comes_first),
        fixture_test(users_text_stays_text),
        fixture_test(curves_need_cases_that_differ_in_one_number),
        fixture_test(plots_of_many_cases_keep_the_extremes),
        fixture_test(the_text_is_written_whatever_gnuplot_does),
        fixture_test(a_failed_write_leaves_the_earlier_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
