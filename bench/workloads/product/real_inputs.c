// The error of GEMM or convolution on the case's own inputs.
#include "workloads/error_measures.h"
#include "workloads/product/reference.h"
#include "workloads/product/test_problems.h"
#include "workloads/sampling.h"

#include <math.h>

// How much larger than its inputs a transform's values can be: that of Winograd's F(4x4, 3x3).
#define TRANSFORM_GAIN 100.0
// How much larger than any in the sample an output's terms are taken to get.
#define UNSAMPLED_GAIN 16.0

size_t product_host_bytes(const Problem *problem) {
    const Product product = product_of(&problem->shape, NULL);
    const size_t weighed =
        problem_has_stored(problem) ? product.batches + product.rows + product.columns : 0;
    return 2 * MIB + sampling_host_bytes(weighed) +
           MOST_REFERENCE_OUTPUTS * sizeof(ReferenceOutput);
}

// A convolution's checksum reads each pixel again for every tap.
double product_values_read(const Shape *shape) {
    const Product product = product_of(shape, NULL);
    return (double)product.batches * (double)product.columns * (double)product.depth / 4;
}

static bool set_up(TestProblem *test, Error *error) {
    const Problem *problem = &test->problem;
    if (!values_of(problem, test->inputs, error)) {
        return false;
    }
    const Product product = product_of(&problem->shape, test->inputs);
    test->memory = product_reference(&product, test->precisions, problem->seed, error);
    return test->memory != NULL;
}

typedef struct {
    const ReferenceOutput *next, *end;
    Format rounded_to;
    ErrorSums sums;
} ReferenceComparison;

static void compare(void *context, size_t first, size_t count, const float *values) {
    ReferenceComparison *comparison = context;
    for (; comparison->next < comparison->end && comparison->next->index < first + count;
         comparison->next++) {
        const ReferenceOutput *output = comparison->next;
        error_sums_add(&comparison->sums, output->weight, values[output->index - first],
                       output->result[FORMAT_FP32], output->result[comparison->rounded_to]);
    }
}

// A bound on every value on the way to any output.
static double reach_of(const TestProblem *test, const Product *product) {
    const Reference *reference = test->memory;
    double sampled = 0;
    for (size_t i = 0; i < reference->count; i++) {
        sampled = fmax(sampled, reference->outputs[i].magnitude);
    }
    // Rounding to nearest adds at most twice the term that is added.
    const double worst =
        2 * (double)product->depth * product->inputs[0].largest * product->inputs[1].largest;
    if (values_are_given(product->inputs)) {
        // No sample vouches for the rest, and a transform may add up a whole operand.
        const double largest = fmax(product->inputs[0].largest, product->inputs[1].largest);
        const double gain = TRANSFORM_GAIN * (double)shape_elements(product->shape);
        return test->inexact ? gain * fmax(worst, largest) : worst;
    }
    return (sampled > 0 ? fmin(worst, UNSAMPLED_GAIN * sampled) : worst) *
           (test->inexact ? TRANSFORM_GAIN : 1);
}

// With fp32 sums the worst case is small enough to be a check. It holds in any order, for sums that
// truncate, and where subnormal inputs and results are flushed to zero.
static bool within_rounding(const TestProblem *test, const Product *product, Precision precision,
                            const ErrorSums *sums, Error *error) {
    const Reference *reference = test->memory;
    const Format rounded_to = operand_format(precision);
    const double depth = (double)product->depth;
    const double flushed =
        formats[rounded_to].least_normal *
            (1 + depth * (product->inputs[0].largest + product->inputs[1].largest)) +
        2 * depth * formats[FORMAT_FP32].least_normal;
    double allowed = 0;
    for (const ReferenceOutput *output = reference->outputs;
         output < reference->outputs + reference->count; output++) {
        const double most = 4 * formats[FORMAT_FP32].unit_roundoff * depth * output->magnitude +
                            2 * formats[precisions[precision].output].unit_roundoff *
                                fabs(output->result[rounded_to]) +
                            flushed;
        allowed += output->weight * most * most;
    }
    if (test->inexact || precisions[precision].accumulator != FORMAT_FP32 ||
        sums->arithmetic <= allowed) {
        return true;
    }
    return fail_as(error, STATUS_WRONG,
                   "the error of its arithmetic is %.2g times the most that rounding can explain",
                   sqrt(sums->arithmetic / allowed));
}

static bool check(const TestProblem *test, const KernelOutput *answer, Accuracy *accuracy,
                  Error *error) {
    const Reference *reference = test->memory;
    const Format rounded_to = operand_format(answer->precision);
    const Product product = product_of(&test->problem.shape, test->inputs);
    ReferenceComparison comparison = {.next = reference->outputs,
                                      .end = reference->outputs + reference->count,
                                      .rounded_to = rounded_to};
    if (!scan_outputs(test, answer, compare, &comparison, accuracy, error) ||
        !check_finite(test, answer, reach_of(test, &product), accuracy, error) ||
        !error_sums_in_range(&comparison.sums, answer->precision, error) ||
        !within_rounding(test, &product, answer->precision, &comparison.sums, error)) {
        return false;
    }
    // A sample that met nothing but zeros says nothing of the other outputs.
    if (comparison.sums.exact > 0 || reference->count == shape_operands(product.shape).outputs[0]) {
        error_sums_finish(&comparison.sums, accuracy);
    }
    return true;
}

const TestProblemKind product_real = {.set_up = set_up, .check = check};
