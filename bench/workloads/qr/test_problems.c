#include "workloads/qr/test_problems.h"

#include "workloads/error_measures.h"
#include "workloads/qr/conditioned.h"
#include "workloads/qr/factors.h"
#include "workloads/sampling.h"

#include <math.h>
#include <stdlib.h>

enum {
    CHECK_COLUMNS = 8,
    FEWEST_COLUMNS = 32,
    MULTIPLY_ADDS = 1 << 24
};

size_t qr_host_bytes(const Problem *problem) {
    const QrShape *qr = &problem->shape.qr;
    const size_t conditioned =
        qr->m * qr->n * sizeof(float) + max_size(qr->m, qr->n) * sizeof(double);
    return MIB + factors_host_bytes(qr) + (qr->condition > 0 ? conditioned : 0) +
           sampling_host_bytes(problem_has_stored(problem) ? qr->n : 0);
}

static bool all_finite(const TestProblem *test_problem, const KernelOutput *answer,
                       Accuracy *accuracy, Error *error) {
    const double reach = QR_GROWTH * sqrt((double)test_problem->problem.shape.qr.m) *
                         test_problem->inputs[0].largest;
    return mark_scan(test_problem, answer, NULL, NULL, accuracy, error) &&
           mark_finite(test_problem, answer, reach, accuracy, error);
}

// ---- Errors on a seeded sample of columns ----

// For free(); NULL on failure.
static Pick *pick_columns(const TestProblem *test_problem, size_t count, Error *error) {
    const QrShape *shape = &test_problem->problem.shape.qr;
    const uint64_t key = random_key(test_problem->problem.seed, MOST_OPERANDS);
    if (!values_are_given(test_problem->inputs)) {
        Pick *picks = allocate(count, sizeof *picks, error);
        for (size_t i = 0; picks && i < count; i++) {
            picks[i] = (Pick){sample_position(key, i, count, shape->n), 1};
        }
        return picks;
    }
    double *masses = allocate(shape->n, sizeof *masses, error);
    for (size_t j = 0; masses && j < shape->n; j++) {
        masses[j] = values_squares(&test_problem->inputs[0], j * shape->m, shape->m);
    }
    Pick *picks = masses ? sampling_pick(key, masses, shape->n, count, error) : NULL;
    free(masses);
    return picks;
}

static void tally_column(const TestProblem *test_problem, Factors *factors, Pick column,
                         size_t vector, Tally *tally) {
    const Format storage = precisions[factors->answer->precision].input;
    const double *product = factors->vectors + vector * factors->m;
    values_read(&test_problem->inputs[0], column.position * factors->m, 1, factors->m,
                factors->column);
    for (size_t i = 0; i < factors->m; i++) {
        float rounded = factors->column[i];
        format_round(storage, &rounded, 1);
        tally_add(tally, column.weight, product[i], factors->column[i], rounded);
    }
}

static bool measure_residual(const TestProblem *test_problem, Factors *factors, const Pick *picks,
                             size_t columns, Accuracy *accuracy, Error *error) {
    Tally tally = {0};
    for (size_t done = 0; done < columns; done += factors->capacity) {
        const size_t count = min_size(factors->capacity, columns - done);
        factors_clear(factors, count);
        for (size_t i = 0; i < count; i++) {
            if (!factors_add_r(factors, picks[done + i].position, 1, i, error)) {
                return false;
            }
        }
        if (!factors_apply_q(factors, count, false, error)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            tally_column(test_problem, factors, picks[done + i], i, &tally);
        }
    }
    tally_finish(&tally, accuracy);
    return true;
}

// The root mean square of the norms of the columns of Q'Q - I, for the thin Q.
static bool measure_orthogonality(const TestProblem *test_problem, Factors *factors, size_t columns,
                                  Accuracy *accuracy, Error *error) {
    const size_t thin = factors->reflectors;
    const uint64_t key = random_key(test_problem->problem.seed, MOST_OPERANDS);
    double squares = 0;
    for (size_t done = 0; done < columns; done += factors->capacity) {
        const size_t count = min_size(factors->capacity, columns - done);
        factors_clear(factors, count);
        for (size_t i = 0; i < count; i++) {
            factors->vectors[i * factors->m + sample_position(key, done + i, columns, thin)] = 1;
        }
        if (!factors_apply_q(factors, count, false, error) ||
            !factors_apply_q(factors, count, true, error)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            double *vector = factors->vectors + i * factors->m;
            vector[sample_position(key, done + i, columns, thin)] -= 1;
            for (size_t row = 0; row < thin; row++) {
                squares += vector[row] * vector[row];
            }
        }
    }
    accuracy->orthogonality = sqrt(squares / (double)columns);
    return true;
}

static bool measure(const TestProblem *test_problem, const KernelOutput *answer, size_t columns,
                    Accuracy *accuracy, Error *error) {
    const QrShape *shape = &test_problem->problem.shape.qr;
    if (!all_finite(test_problem, answer, accuracy, error)) {
        return false;
    }
    Pick *picks = pick_columns(test_problem, min_size(columns, shape->n), error);
    if (!picks) {
        return false;
    }
    Factors factors;
    const bool ok = factors_open(shape, answer, &factors, error) &&
                    measure_residual(test_problem, &factors, picks, min_size(columns, shape->n),
                                     accuracy, error) &&
                    measure_orthogonality(test_problem, &factors,
                                          min_size(columns, factors.reflectors), accuracy, error);
    factors_close(&factors);
    free(picks);
    return ok;
}

static bool pose_real(TestProblem *test_problem, Error *error) {
    const Problem *problem = &test_problem->problem;
    if (problem->shape.qr.condition == 0) {
        return values_of(problem, test_problem->inputs, error);
    }
    test_problem->memory = qr_conditioned_matrix(problem, error);
    test_problem->inputs[0] =
        (Values){.kind = VALUES_STORED, .largest = problem->scale, .stored = test_problem->memory};
    return test_problem->memory != NULL;
}

static bool mark_real(const TestProblem *test_problem, const KernelOutput *answer,
                      Accuracy *accuracy, Error *error) {
    const QrShape *shape = &test_problem->problem.shape.qr;
    const size_t affordable = MULTIPLY_ADDS / (shape->m * min_size(shape->m, shape->n));
    return measure(test_problem, answer, max_size(affordable, FEWEST_COLUMNS), accuracy, error);
}

const TestProblemKind qr_real = {pose_real, mark_real};

// ---- The dense check ----

static bool pose_bounded(TestProblem *test_problem, Error *error) {
    Problem *problem = &test_problem->problem;
    *problem = (Problem){.shape = problem->shape, .inputs = INPUTS_UNIFORM, .scale = 1, .seed = 0};
    problem->shape.qr.condition = 0;
    return pose_real(test_problem, error);
}

// Rounding errors add up like a random walk: over the reflectors in the storage format and in the
// update's sums, and over the rows in the panel's fp32 sums.
static double rounding_bound(const QrShape *shape, Precision precision) {
    const double reflectors = sqrt((double)min_size(shape->m, shape->n));
    return formats[precisions[precision].input].unit_roundoff * (8 + reflectors) +
           2 * formats[precisions[precision].accumulator].unit_roundoff * reflectors +
           2 * formats[FORMAT_FP32].unit_roundoff * sqrt((double)shape->m);
}

static bool mark_bounded(const TestProblem *test_problem, const KernelOutput *answer,
                         Accuracy *accuracy, Error *error) {
    const double bound = rounding_bound(&test_problem->problem.shape.qr, answer->precision);
    if (!measure(test_problem, answer, CHECK_COLUMNS, accuracy, error)) {
        return false;
    }
    if (accuracy->error <= bound && accuracy->orthogonality <= bound) {
        return true;
    }
    return fail_as(error, STATUS_WRONG,
                   "on a random matrix the residual is %.2g and the loss of orthogonality %.2g; "
                   "rounding explains at most %.2g",
                   accuracy->error, accuracy->orthogonality, bound);
}

const TestProblemKind qr_bounded = {pose_bounded, mark_bounded};

// ---- The exact check ----
// In fp16, one wrong value in a large factorisation is smaller than the rounding errors of the
// rest. But the reflectors of a triangle with its rows out of order only swap rows, so nothing is
// rounded, and Q R x must equal A x.

static bool pose_exact(TestProblem *test_problem, Error *error) {
    (void)error;
    test_problem->inputs[0] = values_triangle(&test_problem->problem.shape.qr);
    return true;
}

static double exact_weight(size_t column) {
    return 1 + random_unit(0, column);
}

static bool compare_exact(const TestProblem *test_problem, Factors *factors, Error *error) {
    const size_t n = test_problem->problem.shape.qr.n;
    double *y = factors->vectors;
    factors_clear(factors, 1);
    for (size_t column = 0; column < n; column++) {
        if (!factors_add_r(factors, column, exact_weight(column), 0, error)) {
            return false;
        }
    }
    if (!factors_apply_q(factors, 1, false, error)) {
        return false;
    }
    for (size_t column = 0; column < n; column++) {
        values_read(&test_problem->inputs[0], column * factors->m, 1, factors->m, factors->column);
        for (size_t i = 0; i < factors->m; i++) {
            y[i] -= exact_weight(column) * factors->column[i];
        }
    }
    // The entries are integers. This leaves room for a device's inexact fp32 root or division.
    const double tolerance = 1.0 / 16;
    for (size_t i = 0; i < factors->m; i++) {
        if (!(fabs(y[i]) <= tolerance)) {
            return fail_as(error, STATUS_WRONG,
                           "a matrix whose factors are exact in every precision came out wrong");
        }
    }
    return true;
}

static bool mark_exact(const TestProblem *test_problem, const KernelOutput *answer,
                       Accuracy *accuracy, Error *error) {
    if (!mark_scan(test_problem, answer, NULL, NULL, accuracy, error) ||
        !mark_finite(test_problem, answer, 0, accuracy, error)) {
        return false;
    }
    Factors factors;
    const bool ok = factors_open(&test_problem->problem.shape.qr, answer, &factors, error) &&
                    compare_exact(test_problem, &factors, error);
    factors_close(&factors);
    return ok;
}

const TestProblemKind qr_exact = {pose_exact, mark_exact};
