#include "emulate/emulate.h"
#include "emulate/tensor_check.h"
#include "tests/support/prediction.h"
#include "tests/support/random_shape.h"
#include "workloads/product/product.h"

enum {
    DEEPEST = 1 << 14
};

// The model has the first precisions.
#define MODELLED_COUNT (PRECISION_TENSOR_ACC16 + 1)

typedef struct {
    double difference, reference;
} Squares;

// One output, by the definition of a tensor core and in double.
static void add_output(const Product *product, Terms terms, size_t row, size_t column,
                       const TensorCore *core, Format accumulator, Format stored,
                       Squares *squares) {
    static float a[DEEPEST], b[DEEPEST];
    static Half half_a[DEEPEST], half_b[DEEPEST];
    product->read_row(product, terms, row, a);
    product->read_column(product, terms, column, b);
    format_store(FORMAT_FP16, a, terms.count, half_a);
    format_store(FORMAT_FP16, b, terms.count, half_b);
    double exact = 0;
    for (size_t l = 0; l < terms.count; l++) {
        exact += (double)a[l] * b[l];
    }
    float result = tensor_core_dot(core, accumulator, half_a, half_b, terms.count, 0);
    format_round(stored, &result, 1);
    squares->difference += pow(result - exact, 2);
    squares->reference += pow(exact, 2);
}

static double plain_error(Problem problem, int capability, Format accumulator, Format stored) {
    const Values inputs[] = {values_random(&problem, 0), values_random(&problem, 1)};
    const Product product = product_of(&problem.shape, inputs);
    Squares squares = {0, 0};
    for (size_t batch = 0; batch < product.batches; batch++) {
        for (size_t i = 0; i < product.rows * product.columns; i++) {
            add_output(&product, (Terms){batch, 0, product.depth}, i % product.rows,
                       i / product.rows, tensor_core_of(capability), accumulator, stored, &squares);
        }
    }
    return sqrt(squares.difference / squares.reference);
}

static void small_cases_are_emulated_whole(void **state) {
    (void)state;
    const Problem problems[] = {
        problem_from(WORKLOAD_GEMM, "19x7x301"), problem_from(WORKLOAD_GEMM, "3x35x37:tt:b3"),
        problem_from(WORKLOAD_GEMM, "1x1x1"),
        problem_from(WORKLOAD_CONV, "n=2,c=70,h=6,w=5,k=6,r=3,s=3,stride=2,pad=1,groups=2")};
    const struct {
        const char *name;
        int capability;
    } cards[] = {{"v100", 70}, {"t4", 75}, {"a100", 80}, {"h100", 90}};
    for (size_t i = 0; i < COUNT_OF(problems) * COUNT_OF(cards); i++) {
        const Problem problem = problems[i / COUNT_OF(cards)];
        const size_t card = i % COUNT_OF(cards);
        const Row *rows = predicted(cards[card].name, problem, CACHE_WARM, true);
        for (Precision p = PRECISION_TENSOR_ACC32; p <= PRECISION_TENSOR_ACC16; p++) {
            const double expected = plain_error(problem, cards[card].capability,
                                                precisions[p].accumulator, FORMAT_FP16);
            assert_near(rows[p].result.accuracy.error, expected, 1e-9 * expected);
            assert_near(rows[p].result.accuracy.checked,
                        (double)shape_operands(&problem.shape).outputs[0], 0);
        }
    }
}

// From an independent emulation in numpy, at m = n = 64. Its tensor-acc32 kept the fp32 result.
static const struct {
    Inputs inputs;
    size_t k;
    double errors[MODELLED_COUNT];
} known[] = {
    {INPUTS_UNIFORM, 256, {2.9e-7, 3.3e-4, 2.4e-3, 2.6e-4, 1.3e-3}},
    {INPUTS_UNIFORM, 4096, {1.2e-6, 3.3e-4, 9.5e-3, 2.6e-4, 4.9e-3}},
    {INPUTS_POSITIVE, 256, {2.2e-7, 2.1e-4, 1.9e-3, 2.4e-5, 9.3e-4}},
    {INPUTS_POSITIVE, 4096, {8.5e-7, 2.3e-4, 7.3e-2, 8.2e-5, 3.5e-3}},
    {INPUTS_POSITIVE, 16384, {1.7e-6, 2.3e-4, 0.50, 3.3e-4, 3.1e-2}},
};

static void a_v100_has_the_known_errors(void **state) {
    (void)state;
    const double storing = 2.1e-4;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        Problem problem = problem_from(WORKLOAD_GEMM, "64x64x1");
        problem.inputs = known[i].inputs;
        problem.shape.gemm.k = known[i].k;
        const Row *rows = predicted("v100", problem, CACHE_WARM, true);
        for (Precision p = 0; p < MODELLED_COUNT; p++) {
            const double expected =
                hypot(known[i].errors[p], p == PRECISION_TENSOR_ACC32 ? storing : 0);
            assert_near(rows[p].result.accuracy.error / expected, 1, 0.15);
        }
        // The long sums of positive terms all err alike, so a few of them are enough.
        problem.shape.gemm.m = problem.shape.gemm.n =
            known[i].k > 256 && problem.inputs == INPUTS_POSITIVE ? 8 : 32;
        assert_near(plain_error(problem, 70, FORMAT_FP32, FORMAT_FP32) /
                        known[i].errors[PRECISION_TENSOR_ACC32],
                    1, 0.15);
    }
}

static void a_sample_stands_for_a_large_case(void **state) {
    (void)state;
    const Row *rows =
        predicted("p100", problem_from(WORKLOAD_GEMM, "4096x4096x4096"), CACHE_WARM, true);
    const Accuracy accuracy = rows[PRECISION_FP16].result.accuracy;
    assert_between(accuracy.checked, 1024, 4096);
    assert_near(accuracy.error / known[1].errors[PRECISION_FP16], 1, 0.15);
    assert_near(accuracy.error_inputs / 2.6e-4, 1, 0.15);
}

static void overflow_is_a_finding_with_a_time(void **state) {
    (void)state;
    Problem problems[] = {problem_from(WORKLOAD_GEMM, "8x8x512"),
                          problem_from(WORKLOAD_QR, "64x16")};
    problems[0].scale = 200;
    problems[1].scale = 3e4;
    for (size_t i = 0; i < COUNT_OF(problems); i++) {
        const Row *rows = predicted("v100", problems[i], CACHE_WARM, true);
        assert_int_equal(rows[PRECISION_FP32].result.outcome.status, STATUS_OK);
        for (Precision p = PRECISION_FP16_ACC32; p < MODELLED_COUNT; p++) {
            const Result *result = &rows[p].result;
            assert_int_equal(result->outcome.status, STATUS_OVERFLOW);
            assert_mentions(result->outcome.message, "range of fp16");
            assert_true(result->accuracy.nonfinite > 0 && isnan(result->accuracy.error));
            assert_true(result->timing.median_s > 0);
        }
    }
}

static void a_stalled_sum_overflows_without_an_infinity(void **state) {
    (void)state;
    Problem problem = problem_from(WORKLOAD_GEMM, "2x2x300000");
    problem.inputs = INPUTS_POSITIVE;
    const Result *result = &predicted("p100", problem, CACHE_WARM, true)[PRECISION_FP16].result;
    assert_int_equal(result->outcome.status, STATUS_OVERFLOW);
    assert_mentions(result->outcome.message, "the true result reaches 7.5");
}

static void qr_errors_follow_the_precision(void **state) {
    (void)state;
    const char *const shapes[] = {"300x130", "100x170", "160x160:cond=1e3"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const Row *rows = predicted("v100", problem_from(WORKLOAD_QR, shapes[i]), CACHE_WARM, true);
        double errors[MODELLED_COUNT];
        for (Precision p = 0; p < MODELLED_COUNT; p++) {
            const double roundoff = formats[precisions[p].input].unit_roundoff;
            errors[p] = rows[p].result.accuracy.error;
            assert_between(errors[p] / roundoff, 1, 16);
            assert_between(rows[p].result.accuracy.orthogonality / roundoff, 0.1, 16);
        }
        assert_near(errors[PRECISION_TENSOR_ACC32] / errors[PRECISION_FP16_ACC32], 1, 0.1);
        assert_true(errors[PRECISION_TENSOR_ACC32] < errors[PRECISION_TENSOR_ACC16]);
        assert_true(errors[PRECISION_TENSOR_ACC16] < errors[PRECISION_FP16]);
    }
}

static void an_absent_error_has_a_reason(void **state) {
    (void)state;
    const Problem problems[] = {problem_from(WORKLOAD_QR, "2048x2048"),
                                problem_from(WORKLOAD_GEMM, "2x2x100000000")};
    for (size_t i = 0; i < COUNT_OF(problems); i++) {
        const Result *result =
            &predicted("v100", problems[i], CACHE_WARM, true)[PRECISION_FP16].result;
        assert_int_equal(result->outcome.status, STATUS_OK);
        assert_mentions(result->outcome.message, "the error is left empty");
        assert_true(isnan(result->accuracy.error) && result->timing.median_s > 0);
    }
}

// A V100 has the hardware for all that the model knows.
static void check_row_or_refusal(const Row *row, const Problem *problem) {
    const Result *result = &row->result;
    if (result->outcome.status == STATUS_OK) {
        assert_true(row->precision < MODELLED_COUNT);
        assert_true(result->timing.median_s > 0 && result->accuracy.error >= 0);
        return;
    }
    const bool has_precision = row->precision < MODELLED_COUNT;
    const ReasonCode code = has_precision ? REASON_NO_WORKLOAD : REASON_NO_PRECISION;
    assert_int_equal(result->outcome.status, STATUS_UNSUPPORTED);
    assert_int_equal(result->outcome.code, code);
    assert_mentions(result->outcome.message, has_precision
                                                 ? workloads[problem->shape.workload]->title
                                                 : precisions[row->precision].name);
    assert_true(isnan(result->timing.median_s) && isnan(result->accuracy.error) &&
                isnan(row->peak_gflops));

    EmulatedError emulated = {.how = {row->precision, tensor_core_of(70)}};
    Error error;
    assert_false(emulate_errors(problem, &emulated, 1, &error));
    assert_int_equal(error.code, code);
}

static void every_workload_and_precision_is_modelled_or_refused(void **state) {
    (void)state;
    for (Workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
        const Problem problem = {random_shape(workload, 1, 8), INPUTS_UNIFORM, .scale = 1,
                                 .seed = 1};
        const Row *rows = predicted("v100", problem, CACHE_WARM, true);
        for (Precision p = 0; p < PRECISION_COUNT; p++) {
            check_row_or_refusal(&rows[p], &problem);
        }
    }
    for (Precision p = 0; p < PRECISION_COUNT; p++) {
        TensorCheck checks[MOST_TENSOR_CHECKS];
        assert_int_equal(tensor_checks(tensor_core_of(70), p, checks),
                         p == PRECISION_TENSOR_ACC32 || p == PRECISION_TENSOR_ACC16);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_cases_are_emulated_whole),
        cmocka_unit_test(a_v100_has_the_known_errors),
        cmocka_unit_test(a_sample_stands_for_a_large_case),
        cmocka_unit_test(overflow_is_a_finding_with_a_time),
        cmocka_unit_test(a_stalled_sum_overflows_without_an_infinity),
        cmocka_unit_test(qr_errors_follow_the_precision),
        cmocka_unit_test(an_absent_error_has_a_reason),
        cmocka_unit_test(every_workload_and_precision_is_modelled_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
