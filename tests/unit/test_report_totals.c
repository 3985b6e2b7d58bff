// The totals of a list with counts, and what the report says of a network.
#include "reports/analysis/totals.h"
#include "reports/report.h"
#include "results/network_facts.h"
#include "tests/support/report_fixture.h"

#include <math.h>

#define NET "models/net.onnx#0123 batch=2"

// `half_s` 0: the half precision is not supported.
static void add_case(Fixture *fixture, const char *shape, const char *network, uint64_t count,
                     double fp32_s, Precision half, double half_s) {
    fixture_row(fixture, shape, "builtin", PRECISION_FP32, fp32_s);
    fixture_row(fixture, shape, "builtin", half, half_s > 0 ? half_s : NAN);
    for (Row *row = &fixture->rows[fixture->count - 2]; row < fixture->rows + fixture->count;
         row++) {
        row->subject.count = count;
        row->subject.network = network;
        row->subject.label = shape;
        row->device_memory_bytes = 50e6;
        if (isnan(row->result.timing.median_s)) {
            error_set(&row->result.outcome, STATUS_UNSUPPORTED, "no such kernel");
        }
    }
}

// 3 x 2 + 10 x 0.1 + 1 = 8 ms in fp32, and 3 x 1 + 10 x 0.2 + 1 = 6 ms in the half precision.
static void add_list(Fixture *fixture, const char *network, Precision half) {
    add_case(fixture, "gemm 64x64x64", network, 3, 2e-3, half, 1e-3);
    add_case(fixture, "gemm 63x64x64", network, 10, 1e-4, half, 2e-4);
    add_case(fixture, "gemm 32x32x32", network, 1, 1e-3, half, 0);
}

static void assert_close(double value, double expected) {
    assert_true(fabs(value / expected - 1) < 1e-12);
}

static void totals_weigh_by_count_and_cover_the_same_work(void **state) {
    Fixture *fixture = *state;
    add_list(fixture, "", PRECISION_FP16_ACC32);
    add_list(fixture, NET, PRECISION_FP16_ACC32);
    fixture_row(fixture, "gemm 8x8x8", "builtin", PRECISION_FP16_ACC32, 1);
    const Analysis analysis = analyse_rows(&fixture->arena, fixture->rows, fixture->count);
    const Totals totals = totals_of(&analysis.devices[0], "");
    assert_int_equal(totals.cases, 3);
    assert_int_equal(totals.left_out, 1);
    assert_close(totals.of[PRECISION_FP32].seconds, 8e-3);
    assert_close(totals.of[PRECISION_FP16_ACC32].speedup.ratio, 8.0 / 6);
    assert_int_equal(totals.of[PRECISION_FP16_ACC32].cases, 2);
    assert_close(totals.mix.speedup.ratio, 8.0 / 5);
    assert_true(isnan(totals.of[PRECISION_FP16].speedup.ratio));
    assert_holds(fixture_line(fixture, fixture_table(fixture), "1.60x"), "mix 5 ms");
}

static void an_emulated_time_is_in_no_total(void **state) {
    Fixture *fixture = *state;
    add_case(fixture, "gemm 64x64x64", "", 3, 2e-3, PRECISION_FP16, 1e-3);
    fixture->rows[1].result.arithmetic = ARITHMETIC_EMULATED;
    const char *table = fixture_table(fixture);
    assert_holds(table, "The 3 calls of 1 case take 6 ms in fp32");
    assert_lacks(table, "2.00x");
}

static void a_useless_result_stays_in_fp32(void **state) {
    Fixture *fixture = *state;
    add_case(fixture, "gemm 64x64x64", "", 3, 2e-3, PRECISION_FP16_ACC32, 1e-3);
    add_case(fixture, "gemm 32x32x32", "", 2, 2e-3, PRECISION_FP16_ACC32, 1e-3);
    fixture->rows[1].result.accuracy.error = 0.5;
    const Analysis analysis = analyse_rows(&fixture->arena, fixture->rows, fixture->count);
    const Totals totals = totals_of(&analysis.devices[0], "");
    assert_close(totals.of[PRECISION_FP16_ACC32].seconds, 8e-3);
    assert_close(totals.mix.seconds, 8e-3);
    assert_holds(fixture_table(fixture), "That counts 1 case");
}

static void sums_in_fp16_are_named_with_their_cost(void **state) {
    Fixture *fixture = *state;
    add_case(fixture, "gemm 64x64x64", "", 3, 2e-3, PRECISION_FP16, 1e-3);
    fixture_without_gnuplot(fixture);
    fixture_report(fixture);
    assert_holds(fixture_file(fixture, "report.md"), "fp16 gives 2.00x, but sums in fp16");
}

static void a_list_without_counts_has_no_total(void **state) {
    Fixture *fixture = *state;
    add_case(fixture, "gemm 64x64x64", "", 1, 2e-3, PRECISION_FP16_ACC32, 1e-3);
    assert_lacks(fixture_table(fixture), "whole list");
}

static const char *report_on_network(Fixture *fixture, double weights) {
    FactList facts = {.count = 0};
    facts_begin(&facts, TOPIC_NETWORK, NET, "");
    facts_add_number(&facts, NETWORK_LAYERS, 15);
    facts_add_number(&facts, NETWORK_LAYERS_RESOLVED, 14);
    facts_add_number(&facts, NETWORK_FLOPS, 1e7);
    facts_add_number(&facts, NETWORK_FLOPS_RESOLVED, 1e7 - 1);
    facts_add_number(&facts, NETWORK_WEIGHT_ELEMENTS, weights);
    facts_add_number(&facts, NETWORK_WEIGHT_FIXED_BYTES, 0);
    facts_add(&facts, NETWORK_PEAK_ELEMENTS, 1e6, "widest");
    facts_add_number(&facts, NETWORK_PEAK_FIXED_BYTES, 1e6);
    facts_begin(&facts, TOPIC_LAYER, NET, "<b>volume");
    facts_add_text(&facts, LAYER_REASON, "it has three dimensions");
    Error warning;
    Error error;
    fixture_without_gnuplot(fixture);
    assert_true(fixture_write(fixture, (Preface){.facts = &facts}, &warning, &error));
    facts_free(&facts);
    assert_lacks(fixture_file(fixture, "report.html"), "<b>volume");
    return fixture_file(fixture, "report.md");
}

static void a_network_gets_its_verdict_and_its_layers(void **state) {
    Fixture *fixture = *state;
    add_list(fixture, NET, PRECISION_TENSOR_ACC32);
    const char *report = report_on_network(fixture, 1e6);
    assert_holds(report, "The verdict on net.onnx, batch=2");
    assert_holds(report, "take 8 ms in fp32 and 6 ms in tensor-acc32: 1.33x");
    assert_holds(fixture_line(fixture, report, "- On Chip"), "hold only 67.9% of the layers'");
    assert_holds(report, "not of a whole inference");
    assert_holds(report, "14 of its 15 convolutions and matrix products became cases, with 99.9%");
    assert_holds(report, "it has three dimensions");
    assert_holds(fixture_line(fixture, report, "Slower in tensor-acc32"),
                 "1 shape of 3, with 12.5%");
    assert_holds(fixture_line(fixture, report, "no multiple of 8"), "63x64x64");
    assert_holds(fixture_line(fixture, report, "| no such kernel"), "32x32x32");
    assert_holds(report, "they should fit");
}

static void memory_is_set_beside_the_device_and_the_edge_tpu(void **state) {
    Fixture *fixture = *state;
    add_list(fixture, NET, PRECISION_FP16_ACC32);
    const char *report = report_on_network(fixture, 20e6);
    assert_holds(fixture_line(fixture, report, "| both"), "85 MB | 43 MB | 22 MB");
    assert_holds(fixture_line(fixture, report, "share of the 50 MB"), "170%, too much");
    assert_holds(report, "The peak falls at widest");
    assert_holds(fixture_line(fixture, report, "Edge TPU, an estimate"), "12.7 MB or more");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(totals_weigh_by_count_and_cover_the_same_work),
        fixture_test(an_emulated_time_is_in_no_total),
        fixture_test(a_useless_result_stays_in_fp32),
        fixture_test(sums_in_fp16_are_named_with_their_cost),
        fixture_test(a_list_without_counts_has_no_total),
        fixture_test(a_network_gets_its_verdict_and_its_layers),
        fixture_test(memory_is_set_beside_the_device_and_the_edge_tpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
