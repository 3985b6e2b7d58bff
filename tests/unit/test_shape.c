#include "support/text.h"
#include "tests/support/random_shape.h"
#include "tests/support/testing.h"

#include <string.h>

#define CONV "n=2,c=4,h=9,w=8,k=6,r=3,s=2"

static void there_is_one_spelling(void **state) {
    static const struct {
        Workload workload;
        const char *typed, *canonical;
    } cases[] = {
        {WORKLOAD_GEMM, " 08 X 4 x 2 :NN:b1", "8x4x2"},
        {WORKLOAD_GEMM, "8x4x2:b3", "8x4x2:nn:b3"},
        {WORKLOAD_GEMM, "8x4x2:b3:nt", "8x4x2:nt:b3"},
        {WORKLOAD_GEMM, "5000000000x1x1", "5000000000x1x1"},
        {WORKLOAD_CONV, "s=2,r=3,k=6,w=8,h=9,c=4,n=2", CONV ",stride=1,pad=0,dilation=1,groups=1"},
        {WORKLOAD_CONV, CONV ",stride=2x2,pad=1x2x1x2,dilation=1x2,groups=2",
         CONV ",stride=2,pad=1x2,dilation=1x2,groups=2"},
        {WORKLOAD_CONV, CONV ",pad=0x0x1x1", CONV ",stride=1,pad=0x0x1x1,dilation=1,groups=1"},
        {WORKLOAD_QR, "9x4:cond=10000.0", "9x4:cond=1e4"},
        {WORKLOAD_QR, "9x4:cond=2.5E2", "9x4:cond=250"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Shape shape = shape_of(cases[i].workload, cases[i].typed);
        const ShapeText text = shape_text(&shape);
        assert_string_equal(text.text, cases[i].canonical);
    }
}

static void refusals_name_the_cause(void **state) {
    static const struct {
        Workload workload;
        const char *typed, *cause;
    } cases[] = {
        {WORKLOAD_GEMM, "1.024x4x4", "m must be a whole number"},
        {WORKLOAD_GEMM, "4x4x4x4", "MxNxK"},
        {WORKLOAD_GEMM, "4x4x4:tn:nt", "unexpected ':nt'"},
        {WORKLOAD_GEMM, "4x4x4:b0", "the batch"},
        {WORKLOAD_GEMM, "4x4x4:b18446744073709551615", "overflows"},
        {WORKLOAD_CONV, "n=1,c=1", "h is missing"},
        {WORKLOAD_CONV, CONV ",n=3", "n is given twice"},
        {WORKLOAD_CONV, CONV ",strid=2", "'stride'"},
        {WORKLOAD_CONV, CONV ",stride=0", "stride must be"},
        {WORKLOAD_CONV, CONV ",pad=1x1x1", "TxLxBxR"},
        {WORKLOAD_CONV, CONV ",groups=4", "must divide"},
        {WORKLOAD_CONV, CONV ",dilation=5", "larger than the padded image"},
        {WORKLOAD_CONV, CONV ",pad=9223372036854775808", "overflows"},
        {WORKLOAD_QR, "4x4:cond=0.5", "at least 1"},
        {WORKLOAD_QR, "4x4:cond=inf", "finite"},
        {WORKLOAD_QR, "4x1:cond=10", "always has cond=1"},
        {WORKLOAD_QR, "4x4:tn", "only a condition number"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Shape shape;
        Error error;
        assert_false(shape_parse(cases[i].workload, cases[i].typed, &shape, &error));
        if (!strstr(error.message, cases[i].cause)) {
            fail_msg("%s", error.message);
        }
    }
}

static double flops_of(Workload workload, const char *text) {
    const Shape shape = shape_of(workload, text);
    return shape_flops(&shape);
}

static void nominal_flops(void **state) {
    (void)state;
    assert_near(flops_of(WORKLOAD_GEMM, "3x5x7:b2"), 420, 0);
    // The first layer of ResNet-50, and a depthwise layer.
    assert_near(flops_of(WORKLOAD_CONV, "n=1,c=3,h=224,w=224,k=64,r=7,s=7,stride=2,pad=3"),
                236027904, 0);
    assert_near(flops_of(WORKLOAD_CONV, "n=1,c=8,h=4,w=4,k=8,r=3,s=3,pad=1,groups=8"), 2304, 0);
    assert_near(flops_of(WORKLOAD_QR, "12x3"), 198, 0);
    assert_near(flops_of(WORKLOAD_QR, "3x12"), 198, 0);
}

static void shrinking_keeps_a_shape_valid_and_ends(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        Shape shape = random_shape((Workload)(seed % WORKLOAD_COUNT), seed, 300);
        Error error;
        for (Shape before = shape; shape_shrink(&shape); before = shape) {
            assert_true(shape_validate(&shape, &error));
            assert_true(shape_flops(&shape) < shape_flops(&before));
        }
    }
}

static void text_is_cut_between_characters(void **state) {
    char text[5];
    (void)state;
    text_copy(text, sizeof text, "ab\xe2\x82\xac");
    assert_string_equal(text, "ab");
    text_copy(text, sizeof text, "a\xe2\x82\xac!");
    assert_string_equal(text, "a\xe2\x82\xac");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_is_one_spelling),
        cmocka_unit_test(refusals_name_the_cause),
        cmocka_unit_test(nominal_flops),
        cmocka_unit_test(shrinking_keeps_a_shape_valid_and_ends),
        cmocka_unit_test(text_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
