#include "workloads/test_problem.h"

#include "workloads/product/product.h"
#include "workloads/product/test_problems.h"
#include "workloads/qr/test_problems.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const TestProblemKind *kinds[MOST_TEST_PROBLEMS];
    size_t (*host_bytes)(const Problem *problem);
} tests_of[WORKLOAD_COUNT] = {
    [WORKLOAD_GEMM] = {{&product_exact, &product_real}, product_host_bytes},
    [WORKLOAD_CONV] = {{&product_exact, &product_real}, product_host_bytes},
    [WORKLOAD_QR] = {{&qr_exact, &qr_bounded, &qr_real}, qr_host_bytes},
};

bool test_set_pose(const Problem *problem, bool inexact, TestSet *test_set, Error *error) {
    return test_set_pose_with((ParallelFor){NULL, NULL}, problem, inexact, test_set, error);
}

bool test_set_pose_with(ParallelFor parallel, const Problem *problem, bool inexact,
                        TestSet *test_set, Error *error) {
    const TestProblemKind *const *kinds = tests_of[problem->shape.workload].kinds;
    *test_set = (TestSet){.count = 0};
    while (test_set->count < MOST_TEST_PROBLEMS && kinds[test_set->count]) {
        TestProblem *test_problem = &test_set->test_problems[test_set->count];
        *test_problem = (TestProblem){.kind = kinds[test_set->count++],
                                      .problem = *problem,
                                      .inexact = inexact,
                                      .parallel = parallel};
        if (!test_problem->kind->pose(test_problem, error)) {
            return false;
        }
    }
    return true;
}

void test_set_free(TestSet *test_set) {
    while (test_set->count > 0) {
        free(test_set->test_problems[--test_set->count].memory);
    }
}

void test_set_explain(Result *result) {
    if (result->outcome.status == STATUS_OK && isnan(result->accuracy.error)) {
        error_set_reason(&result->outcome, REASON_NO_ERROR,
                         "the error is left empty: every output that was compared is zero");
    }
}

size_t test_set_host_bytes(const Problem *problem) {
    return tests_of[problem->shape.workload].host_bytes(problem);
}

double test_set_host_seconds(const Shape *shape) {
    double values = (double)shape_elements(shape);
    if (shape->workload != WORKLOAD_QR) {
        // A convolution's checksum reads each pixel again for every tap.
        const Product product = product_of(shape, NULL);
        values += (double)product.batches * (double)product.columns * (double)product.depth / 4;
    }
    return 1e-7 * values;
}
