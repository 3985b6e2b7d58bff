// What the plots show, as their data and captions have it.
#include "reports/analysis/families.h"
#include "tests/support/report_fixture.h"

static void add_pair(Fixture *fixture, const char *shape, double speedup) {
    fixture_row(fixture, shape, "builtin", PRECISION_FP32, 2e-3);
    fixture_row(fixture, shape, "builtin", PRECISION_FP16_ACC32, 2e-3 / speedup);
}

// "m = n = k: 8 16 32; rows: ...", for shapes with a space between them.
static const char *families_in(Fixture *fixture, const char *workload, const char *shapes) {
    Arena *arena = &fixture->arena;
    fixture->count = 0;
    for (const char *at = shapes; *at; at += strspn(at, " ")) {
        const int length = (int)strcspn(at, " ");
        add_pair(fixture, arena_text(arena, "%s %.*s", workload, length, at), 2);
        at += length;
    }
    const Analysis analysis = analyse_rows(arena, fixture->rows, fixture->count);
    const FamilyList families = families_of(arena, analysis.devices, 2);
    const char *text = "";
    for (const SizeFamily *family = families.all; family < families.all + families.count;
         family++) {
        text = arena_text(arena, "%s%s%s:", text, *text ? "; " : "", family->size_name);
        for (size_t i = 0; i < family->count; i++) {
            text = arena_text(arena, "%s %.0f", text, family->members[i].size);
        }
    }
    return text;
}

#define WINDOW ",h=8,w=8,r=3,s=3"

static void families_are_found_from_the_shapes(void **state) {
    static const char *const examples[][3] = {
        {"gemm", "32x32x32 8x8x8 15x15x15 8x9x10", "m = n = k: 8 15 32"},
        {"gemm", "8x8x8 16x16x16", ""},
        {"gemm", "8x8x8 16x16x16 32x32x32:tn", ""},
        {"gemm", "8x1x8 16x1x16 32x1x32", "m = k: 8 16 32"},
        {"gemm", "8x2x2 16x4x4 32x8x8", "m (n and k grow with it): 8 16 32"},
        {"gemm", "9x7x5:b2 9x7x5 9x7x5:b6", "batch: 1 2 6"},
        // Of three families, the two with the most members.
        {"gemm", "1x9x9 2x9x9 3x9x9 9x1x9 9x2x9 9x3x9 9x4x9 9x9x1 9x9x2 9x9x3 9x9x4 9x9x5",
         "k: 1 2 3 4 5; n: 1 2 3 4"},
        {"conv", "n=1,c=4,k=8" WINDOW " n=2,c=4,k=8" WINDOW " n=9,c=4,k=8" WINDOW, "batch: 1 2 9"},
        {"conv", "n=1,c=2,k=2" WINDOW " n=1,c=4,k=4" WINDOW " n=1,c=6,k=6" WINDOW,
         "channels = filters: 2 4 6"},
        {"conv",
         "n=1,c=2,k=2,groups=2" WINDOW " n=1,c=4,k=4,groups=4" WINDOW
         " n=1,c=6,k=6,groups=6" WINDOW,
         "channels: 2 4 6"},
        {"qr", "64x8 128x8 256x8", "rows: 64 128 256"},
        {"qr", "8x8 16x16 32x32:cond=10", ""}};
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        assert_string_equal(families_in(*state, examples[i][0], examples[i][1]), examples[i][2]);
    }
}

static void write_without_gnuplot(Fixture *fixture) {
    fixture_without_gnuplot(fixture);
    fixture_report(fixture);
}

static void speedup_against_size_has_each_size_and_its_interval(void **state) {
    Fixture *fixture = *state;
    for (size_t device = 0; device < 2; device++) {
        const size_t first = fixture->count;
        add_pair(fixture, "gemm 256x256x256", 4 + (double)device);
        add_pair(fixture, "gemm 64x64x64", 1);
        add_pair(fixture, "gemm 128x128x128", 2);
        for (size_t i = first; i < fixture->count; i++) {
            fixture->rows[i].device = device ? "New" : "Old";
        }
    }
    write_without_gnuplot(fixture);
    const char *own = fixture_file(fixture, "plots/device1-speedup-by-size-1.dat");
    assert_holds(own, "GEMM 64x64x64 to 256x256x256");
    assert_holds(own, "# fp16-acc32\n64 1 0.98019802 1.02020202 ");
    assert_holds(own, "\n256 4 3.92079208 4.08080808 ");
    const char *both = fixture_file(fixture, "plots/speedup-by-size-1.dat");
    assert_holds(both, "\n256 4 ");
    assert_holds(strstr(both, "# New"), "\n256 5 ");
    assert_null(fixture_file(fixture, "plots/speedup-by-size-2.dat"));
}

static void a_curve_is_of_half_sums_where_the_advice_is(void **state) {
    Fixture *fixture = *state;
    static const char *const shapes[] = {"gemm 64x64x64", "gemm 128x128x128", "gemm 256x256x256"};
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const char *shape = shapes[i / 2];
        const char *device = i % 2 ? "New" : "Old";
        fixture_row(fixture, shape, "builtin", PRECISION_FP32, 1)->device = device;
        fixture_row(fixture, shape, "builtin", PRECISION_FP16_ACC32, 1)->device = device;
        fixture_row(fixture, shape, "builtin", PRECISION_FP16, i % 2 ? 1 / 1.3 : 1 / 1.1)->device =
            device;
    }
    write_without_gnuplot(fixture);
    const char *data = fixture_file(fixture, "plots/speedup-by-size-1.dat");
    assert_holds(data, ", fp16\n64 1.3 ");
    assert_holds(data, ", fp16-acc32\n64 1 ");
}

// A card of 4 GFLOP/s in fp32, whose fp16 arithmetic has `rate` times that. It reaches 80% of that.
static void add_card(Fixture *fixture, const char *name, double rate) {
    static const Precision three[] = {PRECISION_FP32, PRECISION_FP16_ACC32, PRECISION_FP16};
    for (size_t i = 0; i < COUNT_OF(three); i++) {
        const bool is_half = three[i] == PRECISION_FP16;
        Row *row = fixture_row(fixture, "gemm 1000x1000x1000", "builtin", three[i],
                               is_half ? 0.5 / rate / 0.8 : 0.5);
        row->device = name;
        row->peak_gflops = is_half ? 4 * rate : 4;
        row->peak_gbps = 100;
    }
}

static void the_summary_builds_each_speedup_from_its_causes(void **state) {
    Fixture *fixture = *state;
    add_card(fixture, "Fast", 2);
    add_card(fixture, "Slow", 1.0 / 64);
    write_without_gnuplot(fixture);
    const char *data = fixture_file(fixture, "plots/summary.dat");
    assert_holds(fixture_line(fixture, data, "fp16, GEMM 1000x1000x1000: fp16 arithmetic"),
                 " 2 1 2 0 # Fast");
    assert_holds(fixture_line(fixture, data, "fp16, GEMM 1000x1000x1000: remainder"),
                 " 0.8 2 1.6 1 # Fast");
    assert_holds(data, " 0.015625 1 0.015625 0 # Slow");
    for (size_t form = 0; form < 2; form++) {
        const char *script =
            fixture_file(fixture, form ? "plots/summary-wide.gp" : "plots/summary.gp");
        assert_holds(script, "\"1.60x\"");
        assert_holds(script, "\"80.0x slower\"");
        assert_holds(script, "\"fp16 arithmetic 1/64\"");
        assert_lacks(script, "modelled");
    }
}

static void cases_that_would_not_fit_a_page_make_two_plots(void **state) {
    Fixture *fixture = *state;
    for (int m = 1; m <= 31; m++) {
        add_pair(fixture, arena_text(&fixture->arena, "gemm %dx8x8", m), 2);
    }
    write_without_gnuplot(fixture);
    assert_int_equal(occurrences(fixture_file(fixture, "plots/device1-speedup.dat"), "# gemm"), 15);
    assert_int_equal(occurrences(fixture_file(fixture, "plots/device1-speedup-2.dat"), "# gemm"),
                     16);
}

static void absurd_figures_are_still_drawn(void **state) {
    Fixture *fixture = *state;
    static const double extremes[] = {1e-300, 1, 1e300};
    for (size_t i = 0; i < COUNT_OF(extremes); i++) {
        add_pair(fixture, arena_text(&fixture->arena, "gemm %zux8x8", i + 1), extremes[i]);
        fixture->rows[fixture->count - 2].result.accuracy.error = fmin(extremes[i], 1e-7);
    }
    assert_string_equal(fixture_report(fixture).message, "");
    assert_non_null(fixture_file(fixture, "plots/device1-speedup-by-size-1.svg"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(families_are_found_from_the_shapes),
        fixture_test(speedup_against_size_has_each_size_and_its_interval),
        fixture_test(a_curve_is_of_half_sums_where_the_advice_is),
        fixture_test(the_summary_builds_each_speedup_from_its_causes),
        fixture_test(cases_that_would_not_fit_a_page_make_two_plots),
        fixture_test(absurd_figures_are_still_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
