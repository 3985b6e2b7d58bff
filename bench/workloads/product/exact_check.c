// With operands of +1 and -1 every partial sum is an integer, and a half holds those exactly up to
// 2048. So every precision and every order of summation must give the very same result.
// It is compared through u'Cv = (u'A)(Bv), modulo 2^64, which costs far less than the product.
#include "support/vectorised.h"
#include "workloads/error_measures.h"
#include "workloads/product/product.h"
#include "workloads/product/test_problems.h"

#include <math.h>
#include <stdatomic.h>

// A sum of this many random signs passes 2048 on the way with a probability of 2 exp(-64) at most
// (Hoeffding). Longer sums are thinned out to this many terms.
#define MOST_SIGNS 32768.0
// Winograd and FFT round on the way. With sums this short they stay within a half of the integer
// even in fp16, whereas a dropped term moves it by one.
#define MOST_SIGNS_INEXACT 4.0
// The first operand's magnitude. A half rounds it to 1. In fp32, 2048 times it is still exact, but
// a kernel that cuts its inputs short, as TF32 and bf16 do, loses its last bit.
#define UNIT (1 + 0x1p-12F)

enum {
    DENSE_ENDS = 2048, // kernels go wrong at the ends
    STRETCH = 1024,
    POSITION_KEY = 1,
    LINE_KEY = 2
};

// Odd, so that no single wrong output can cancel out.
static uint64_t weight(uint64_t key, size_t index) {
    return random_bits(random_key(0, key), index) | 1U;
}

VECTORISED static void add_weighted(uint64_t *sums, uint64_t factor, const float *signs,
                                    size_t count) {
    for (size_t i = 0; i < count; i++) {
        sums[i] += factor * (uint64_t)(int32_t)signs[i];
    }
}

static uint64_t checksum_of_terms(const Product *product, Terms terms) {
    const Corner corner = product_corner(product, terms.batch);
    uint64_t rows[STRETCH];
    uint64_t columns[STRETCH];
    float signs[STRETCH];
    for (size_t i = 0; i < terms.count; i++) {
        rows[i] = columns[i] = 0;
    }
    for (size_t row = 0; row < product->rows; row++) {
        product_row(product, terms, row, signs);
        add_weighted(rows, weight(POSITION_KEY, corner.position + row), signs, terms.count);
    }
    for (size_t column = 0; column < product->columns; column++) {
        product_column(product, terms, column, signs);
        add_weighted(columns, weight(LINE_KEY, corner.line + column), signs, terms.count);
    }
    uint64_t checksum = 0;
    for (size_t i = 0; i < terms.count; i++) {
        checksum += rows[i] * columns[i];
    }
    return checksum;
}

typedef struct {
    const Product *product;
    _Atomic uint64_t *checksum;
} Expecting;

// An item is one stretch of one batch.
static void add_terms(const void *context, size_t item, size_t thread) {
    const Expecting *expecting = context;
    const Product *product = expecting->product;
    const size_t stretches = divide_up(product->depth, STRETCH);
    const size_t first = item % stretches * STRETCH;
    const Terms terms = {item / stretches, first, min_size(STRETCH, product->depth - first)};
    (void)thread;
    atomic_fetch_add(expecting->checksum, checksum_of_terms(product, terms));
}

static bool pose(TestProblem *test_problem, Error *error) {
    const Product product = product_of(&test_problem->problem.shape, test_problem->inputs);
    const OperandSizes sizes = shape_operands(product.shape);
    const double signs = test_problem->inexact ? MOST_SIGNS_INEXACT : MOST_SIGNS;
    test_problem->inputs[0] =
        values_signs(0, (Signs){UNIT, signs / (double)product.depth, sizes.inputs[0],
                                test_problem->inexact ? (size_t)signs : DENSE_ENDS});
    test_problem->inputs[1] = values_signs(1, (Signs){.unit = 1, .density = 1});

    uint64_t *expected = test_problem->memory = allocate(1, sizeof *expected, error);
    if (!expected) {
        return false;
    }
    _Atomic uint64_t checksum = 0;
    parallel_for(test_problem->parallel, product.batches * divide_up(product.depth, STRETCH),
                 add_terms, &(Expecting){&product, &checksum});
    *expected = checksum;
    return true;
}

typedef struct {
    size_t line_length;
    float unit;
    float slack; // how far from a multiple of it an output may be
    uint64_t checksum;
    bool all_integers;
} Summing;

static void add_outputs(void *context, size_t first, size_t count, const float *values) {
    Summing *summing = context;
    const size_t end = first + count;
    for (size_t line = first / summing->line_length; first < end; line++) {
        const size_t start = line * summing->line_length;
        uint64_t sum = 0;
        for (; first < min_size(end, start + summing->line_length); first++) {
            const float value = *values++;
            const int32_t integer = fabsf(value) < 0x1p22F
                                        ? (int32_t)(value / summing->unit + copysignf(0.5F, value))
                                        : 0;
            summing->all_integers &=
                fabsf(value - summing->unit * (float)integer) <= summing->slack;
            sum += weight(POSITION_KEY, first - start) * (uint64_t)integer;
        }
        summing->checksum += weight(LINE_KEY, line) * sum;
    }
}

static bool mark(const TestProblem *test_problem, const KernelOutput *answer, Accuracy *accuracy,
                 Error *error) {
    const uint64_t *expected = test_problem->memory;
    Summing summing = {product_of(&test_problem->problem.shape, NULL).line_length, UNIT,
                       test_problem->inexact ? 0.5F : 0, 0, true};
    format_round(precisions[answer->precision].input, &summing.unit, 1);
    if (!mark_scan(test_problem, answer, add_outputs, &summing, accuracy, error) ||
        !mark_finite(test_problem, answer, 0, accuracy, error)) {
        return false;
    }
    if (!summing.all_integers || summing.checksum != *expected) {
        return fail_as(error, STATUS_WRONG,
                       "a problem that is exact in this precision came out wrong");
    }
    return true;
}

const TestProblemKind product_exact = {pose, mark};
