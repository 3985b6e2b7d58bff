#include "predict/predict.h"
#include "reports/document/framework_wording.h"
#include "tests/support/report_fixture.h"

#include <string.h>

#define SQUARE "gemm 4096x4096x4096"

static bool keep(void *context, Row *row, Error *error) {
    (void)error;
    Fixture *fixture = context;
    Row *kept = fixture_row(fixture, SQUARE, "", PRECISION_FP32, 1);
    *kept = *row;
    kept->device = kept->device_id = arena_text(&fixture->arena, "%s", row->device);
    kept->device_name = arena_text(&fixture->arena, "%s", row->device_name);
    kept->device_notes = "";
    return true;
}

static void model(Fixture *fixture, const char *card, Workload workload, const char *shape) {
    GpuList cards = {0};
    Error error;
    const Case subject = case_of((Problem){.shape = shape_of(workload, shape), .scale = 1});
    assert_true(gpus_choose(card, &cards, NULL, &error));
    assert_true(predict_case(&subject, precisions_default(), CACHE_WARM, &cards, false, keep,
                             fixture, &error));
    gpus_free(&cards);
}

// A row of a real card of Turing.
static void measure(Fixture *fixture, TensorCores cores, const char *impl, Precision precision,
                    double seconds) {
    Row *row = fixture_row(fixture, SQUARE, impl, precision, seconds);
    row->backend = "cuda";
    row->compute_capability = 7.5;
    row->tensor_cores = cores;
    row->peak_gflops = 5000;
    row->peak_gbps = 300;
}

// Of the first device. Its rule is NULL where there is none.
static FrameworkGain gain_of(Fixture *fixture, Framework framework, Bound bound) {
    const Analysis analysis = analyse_rows(&fixture->arena, fixture->rows, fixture->count);
    const FrameworkGains gains = framework_gains(&fixture->arena, analysis.devices, framework);
    const FrameworkGain *gain = framework_gain_under(&gains, bound);
    return gain ? *gain : (FrameworkGain){.cases = 0};
}

static void the_table_has_a_rule_for_every_product_and_kind_of_card(void **state) {
    (void)state;
    Error error = {.status = STATUS_OK};
    for (size_t i = 0; i < (size_t)FRAMEWORK_COUNT * CARD_KIND_COUNT; i++) {
        for (Workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
            const CardKind kind = i % CARD_KIND_COUNT;
            const FrameworkRule *rule = framework_rule(i / CARD_KIND_COUNT, workload, kind, &error);
            assert_int_equal(rule != NULL, workloads[workload]->is_product);
            if (rule) {
                assert_int_equal(precisions[rule->precision].needs_tensor_cores,
                                 kind == CARD_TENSOR);
            }
        }
    }
    assert_int_equal(error.status, STATUS_OK);
}

static void each_framework_gets_its_own_precision_on_a_modelled_card(void **state) {
    Fixture *fixture = *state;
    const struct {
        const char *card;
        Framework framework;
        Precision precision;
        double speedup;
        const char *words;
    } cases[] = {
        {"p100", FRAMEWORK_PYTORCH, PRECISION_FP16_ACC32, 1, "it has no switch"},
        {"p100", FRAMEWORK_MXNET, PRECISION_FP16_ACC32, 1,
         "set MXNET_FC_TRUE_FP16=1 for up to 1.8"},
        {"p100", FRAMEWORK_TENSORRT, PRECISION_FP16, 1.85, "no source confirms"},
        {"gtx1080", FRAMEWORK_TENSORRT, PRECISION_FP32, 1, "keeps its fp32 kernels"},
        {"gtx1080", FRAMEWORK_MXNET, PRECISION_FP16_ACC32, 1, "no fast half arithmetic."},
        {"gtx1660ti", FRAMEWORK_PYTORCH, PRECISION_FP16_ACC32, 0.12, "CUBLAS_PEDANTIC_MATH"},
        {"v100", FRAMEWORK_PYTORCH, PRECISION_TENSOR_ACC32, 7, "and sums in fp32."},
        {"rtx2080ti", FRAMEWORK_PYTORCH, PRECISION_TENSOR_ACC32, 3.7, "allow_fp16_accumulation"},
        {"a100", FRAMEWORK_TENSORFLOW, PRECISION_TENSOR_ACC32, 14, "in TF32 by default"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fixture->count = 0;
        model(fixture, cases[i].card, WORKLOAD_GEMM, "4096x4096x4096");
        const FrameworkGain gain = gain_of(fixture, cases[i].framework, BOUND_COMPUTE);
        assert_int_equal(gain.typical.precision, cases[i].precision);
        assert_near(gain.typical.speedup.ratio, cases[i].speedup, 0.1 * cases[i].speedup);
        assert_holds(framework_text(&fixture->arena, &gain), cases[i].words);
    }
    const FrameworkGain pytorch = gain_of(fixture, FRAMEWORK_PYTORCH, BOUND_COMPUTE);
    assert_string_equal(framework_cure(&fixture->arena, &pytorch.typical), "");
    assert_false(pytorch.typical.fp32_is_tf32);
}

static void a_limit_s_figure_is_the_median_and_names_the_range(void **state) {
    Fixture *fixture = *state;
    model(fixture, "gtx1660ti", WORKLOAD_GEMM, "8192x1x8192");
    model(fixture, "gtx1660ti", WORKLOAD_GEMM, "4096x1x4096");
    model(fixture, "gtx1660ti", WORKLOAD_GEMM, "4096x2x4096");
    const FrameworkGain gain = gain_of(fixture, FRAMEWORK_PYTORCH, BOUND_BANDWIDTH);
    assert_near(gain.typical.speedup.ratio, 1.95, 0.05);
    assert_holds(framework_text(&fixture->arena, &gain), "median of 3 cases, which get from 0.0");
}

static void a_switch_is_named_if_it_helps_any_case(void **state) {
    Fixture *fixture = *state;
    const char *const shapes[] = {"512x512x512", "640x640x640", "4096x4096x4096"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        model(fixture, "p100", WORKLOAD_GEMM, shapes[i]);
    }
    const FrameworkGain gain = gain_of(fixture, FRAMEWORK_MXNET, BOUND_COMPUTE);
    assert_holds(framework_text(&fixture->arena, &gain), "for up to 1.8");
}

static void timing_the_algorithms_avoids_the_emulated_tensor_cores(void **state) {
    Fixture *fixture = *state;
    model(fixture, "gtx1660ti", WORKLOAD_CONV, "n=32,c=256,h=28,w=28,k=256,r=3,s=3,pad=1");
    const FrameworkGain pytorch = gain_of(fixture, FRAMEWORK_PYTORCH, BOUND_COMPUTE);
    assert_true(pytorch.typical.speedup.high < 0.5);
    assert_holds(framework_text(&fixture->arena, &pytorch), "cudnn.benchmark = True");
    assert_true(gain_of(fixture, FRAMEWORK_TENSORFLOW, BOUND_COMPUTE).typical.speedup.ratio >= 1);
}

static void a_real_card_s_figure_is_of_the_rows_that_call_as_frameworks_do(void **state) {
    Fixture *fixture = *state;
    measure(fixture, TENSOR_CORES_PRESENT, "builtin", PRECISION_FP32, 0.02);
    measure(fixture, TENSOR_CORES_PRESENT, "builtin", PRECISION_TENSOR_ACC32, 0.002);
    measure(fixture, TENSOR_CORES_PRESENT, "cublas", PRECISION_FP32, 0.03);
    measure(fixture, TENSOR_CORES_PRESENT, "cublas", PRECISION_TENSOR_ACC32, 0.005);
    FrameworkGain gain = gain_of(fixture, FRAMEWORK_PYTORCH, BOUND_COMPUTE);
    assert_near(gain.typical.speedup.ratio, 6, 1e-9);
    assert_holds(framework_text(&fixture->arena, &gain), "borrowed from the cublas rows");

    measure(fixture, TENSOR_CORES_PRESENT, "cublas-framework", PRECISION_FP32, 0.04);
    measure(fixture, TENSOR_CORES_PRESENT, "cublas-framework", PRECISION_FP16_ACC32, 0.01);
    gain = gain_of(fixture, FRAMEWORK_PYTORCH, BOUND_COMPUTE);
    assert_near(gain.typical.speedup.ratio, 4, 1e-9);
    assert_int_equal(gain.typical.precision, PRECISION_FP16_ACC32);
    assert_lacks(framework_text(&fixture->arena, &gain), "borrowed");
}

static void no_other_row_stands_in_for_the_emulated_tensor_cores(void **state) {
    Fixture *fixture = *state;
    measure(fixture, TENSOR_CORES_ABSENT, "cublas", PRECISION_FP32, 0.03);
    measure(fixture, TENSOR_CORES_ABSENT, "cublas", PRECISION_FP16_ACC32, 0.03);
    FrameworkGain gain = gain_of(fixture, FRAMEWORK_PYTORCH, BOUND_COMPUTE);
    assert_true(isnan(gain.typical.speedup.ratio));
    assert_holds(framework_text(&fixture->arena, &gain), "likely to be far slower");

    measure(fixture, TENSOR_CORES_ABSENT, "cublas-framework", PRECISION_FP16_ACC32, 0.24);
    gain = gain_of(fixture, FRAMEWORK_PYTORCH, BOUND_COMPUTE);
    assert_holds(framework_text(&fixture->arena, &gain), "8.00x slower than fp32");
}

static void nothing_is_said_of_qr_or_of_a_card_whose_kind_is_unknown(void **state) {
    Fixture *fixture = *state;
    measure(fixture, TENSOR_CORES_UNKNOWN, "cublas", PRECISION_FP32, 0.03);
    measure(fixture, TENSOR_CORES_UNKNOWN, "cublas", PRECISION_FP16_ACC32, 0.03);
    assert_null(gain_of(fixture, FRAMEWORK_PYTORCH, BOUND_COMPUTE).typical.rule);
    measure(fixture, TENSOR_CORES_UNKNOWN, "cublas", PRECISION_TENSOR_ACC32, 0.005);
    assert_non_null(gain_of(fixture, FRAMEWORK_PYTORCH, BOUND_COMPUTE).typical.rule);

    fixture->count = 0;
    model(fixture, "v100", WORKLOAD_QR, "16384x16384");
    assert_null(gain_of(fixture, FRAMEWORK_PYTORCH, BOUND_COMPUTE).typical.rule);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_has_a_rule_for_every_product_and_kind_of_card),
        fixture_test(each_framework_gets_its_own_precision_on_a_modelled_card),
        fixture_test(a_limit_s_figure_is_the_median_and_names_the_range),
        fixture_test(a_switch_is_named_if_it_helps_any_case),
        fixture_test(timing_the_algorithms_avoids_the_emulated_tensor_cores),
        fixture_test(a_real_card_s_figure_is_of_the_rows_that_call_as_frameworks_do),
        fixture_test(no_other_row_stands_in_for_the_emulated_tensor_cores),
        fixture_test(nothing_is_said_of_qr_or_of_a_card_whose_kind_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
