#include "workloads/test_problem.h"

#include "workloads/product/product.h"
#include "workloads/product/test_problems.h"
#include "workloads/qr/test_problems.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const ExerciseKind *kinds[MOST_EXERCISES];
    size_t (*host_bytes)(const Problem *problem);
    bool in_place;
} workloads[WORKLOAD_COUNT] = {
    [WORKLOAD_GEMM] = {{&product_exact, &product_real}, product_host_bytes, false},
    [WORKLOAD_CONV] = {{&product_exact, &product_real}, product_host_bytes, false},
    [WORKLOAD_QR] = {{&qr_exact, &qr_bounded, &qr_real}, qr_host_bytes, true},
};

bool exam_pose(const Problem *problem, bool inexact, Exam *exam, Error *error) {
    return exam_pose_with((Crew){NULL, NULL}, problem, inexact, exam, error);
}

bool exam_pose_with(Crew crew, const Problem *problem, bool inexact, Exam *exam, Error *error) {
    const ExerciseKind *const *kinds = workloads[problem->shape.workload].kinds;
    *exam = (Exam){.count = 0};
    while (exam->count < MOST_EXERCISES && kinds[exam->count]) {
        Exercise *exercise = &exam->exercises[exam->count];
        *exercise = (Exercise){
            .kind = kinds[exam->count++], .problem = *problem, .inexact = inexact, .crew = crew};
        if (!exercise->kind->pose(exercise, error)) {
            return false;
        }
    }
    return true;
}

void exam_free(Exam *exam) {
    while (exam->count > 0) {
        free(exam->exercises[--exam->count].memory);
    }
}

void exam_explain(Result *result) {
    if (result->outcome.status == STATUS_OK && isnan(result->accuracy.error)) {
        error_set(&result->outcome, STATUS_OK,
                  "the error is left empty: every output that was compared is zero");
    }
}

size_t exam_host_bytes(const Problem *problem) {
    return workloads[problem->shape.workload].host_bytes(problem);
}

double exam_host_seconds(const Shape *shape) {
    double values = (double)shape_elements(shape);
    if (shape->workload != WORKLOAD_QR) {
        // A convolution's checksum reads each pixel again for every tap.
        const Product product = product_of(shape, NULL);
        values += (double)product.batches * (double)product.columns * (double)product.depth / 4;
    }
    return 1e-7 * values;
}

bool workload_works_in_place(Workload workload) {
    return workloads[workload].in_place;
}
