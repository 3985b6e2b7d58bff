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

static bool all_finite(const Exercise *exercise, const Answer *answer, Accuracy *accuracy,
                       Error *error) {
    const double reach =
        QR_GROWTH * sqrt((double)exercise->problem.shape.qr.m) * exercise->inputs[0].largest;
    return mark_scan(exercise, answer, NULL, NULL, accuracy, error) &&
           mark_finite(exercise, answer, reach, accuracy, error);
}

// ---- Errors on a seeded sample of columns ----

// For free(); NULL on failure.
static Pick *pick_columns(const Exercise *exercise, size_t count, Error *error) {
    const QrShape *shape = &exercise->problem.shape.qr;
    const uint64_t key = random_key(exercise->problem.seed, MOST_OPERANDS);
    if (!values_are_given(exercise->inputs)) {
        Pick *picks = allocate(count, sizeof *picks, error);
        for (size_t i = 0; picks && i < count; i++) {
            picks[i] = (Pick){sample_position(key, i, count, shape->n), 1};
        }
        return picks;
    }
    double *masses = allocate(shape->n, sizeof *masses, error);
    for (size_t j = 0; masses && j < shape->n; j++) {
        masses[j] = values_squares(&exercise->inputs[0], j * shape->m, shape->m);
    }
    Pick *picks = masses ? sampling_pick(key, masses, shape->n, count, error) : NULL;
    free(masses);
    return picks;
}

static void tally_column(const Exercise *exercise, Factors *factors, Pick column, size_t vector,
                         Tally *tally) {
    const Format storage = precisions[factors->answer->precision].storage;
    const double *product = factors->vectors + vector * factors->m;
    values_read(&exercise->inputs[0], column.position * factors->m, 1, factors->m, factors->column);
    for (size_t i = 0; i < factors->m; i++) {
        float rounded = factors->column[i];
        format_round(storage, &rounded, 1);
        tally_add(tally, column.weight, product[i], factors->column[i], rounded);
    }
}

static bool measure_residual(const Exercise *exercise, Factors *factors, const Pick *picks,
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
            tally_column(exercise, factors, picks[done + i], i, &tally);
        }
    }
    tally_finish(&tally, accuracy);
    return true;
}

// The root mean square of the norms of the columns of Q'Q - I, for the thin Q.
static bool measure_orthogonality(const Exercise *exercise, Factors *factors, size_t columns,
                                  Accuracy *accuracy, Error *error) {
    const size_t thin = factors->reflectors;
    const uint64_t key = random_key(exercise->problem.seed, MOST_OPERANDS);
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

static bool measure(const Exercise *exercise, const Answer *answer, size_t columns,
                    Accuracy *accuracy, Error *error) {
    const QrShape *shape = &exercise->problem.shape.qr;
    if (!all_finite(exercise, answer, accuracy, error)) {
        return false;
    }
    Pick *picks = pick_columns(exercise, min_size(columns, shape->n), error);
    if (!picks) {
        return false;
    }
    Factors factors;
    const bool ok =
        factors_open(shape, answer, &factors, error) &&
        measure_residual(exercise, &factors, picks, min_size(columns, shape->n), accuracy, error) &&
        measure_orthogonality(exercise, &factors, min_size(columns, factors.reflectors), accuracy,
                              error);
    factors_close(&factors);
    free(picks);
    return ok;
}

static bool pose_real(Exercise *exercise, Error *error) {
    const Problem *problem = &exercise->problem;
    if (problem->shape.qr.condition == 0) {
        return values_of(problem, exercise->inputs, error);
    }
    exercise->memory = qr_conditioned_matrix(problem, error);
    exercise->inputs[0] =
        (Values){.kind = VALUES_STORED, .largest = problem->scale, .stored = exercise->memory};
    return exercise->memory != NULL;
}

static bool mark_real(const Exercise *exercise, const Answer *answer, Accuracy *accuracy,
                      Error *error) {
    const QrShape *shape = &exercise->problem.shape.qr;
    const size_t affordable = MULTIPLY_ADDS / (shape->m * min_size(shape->m, shape->n));
    return measure(exercise, answer, max_size(affordable, FEWEST_COLUMNS), accuracy, error);
}

const ExerciseKind qr_real = {pose_real, mark_real};

// ---- The dense check ----

static bool pose_bounded(Exercise *exercise, Error *error) {
    Problem *problem = &exercise->problem;
    *problem = (Problem){.shape = problem->shape, .inputs = INPUTS_UNIFORM, .scale = 1, .seed = 0};
    problem->shape.qr.condition = 0;
    return pose_real(exercise, error);
}

// Rounding errors add up like a random walk: over the reflectors in the storage format and in the
// update's sums, and over the rows in the panel's fp32 sums.
static double rounding_bound(const QrShape *shape, Precision precision) {
    const double reflectors = sqrt((double)min_size(shape->m, shape->n));
    return formats[precisions[precision].storage].unit_roundoff * (8 + reflectors) +
           2 * formats[precisions[precision].sums].unit_roundoff * reflectors +
           2 * formats[FORMAT_FP32].unit_roundoff * sqrt((double)shape->m);
}

static bool mark_bounded(const Exercise *exercise, const Answer *answer, Accuracy *accuracy,
                         Error *error) {
    const double bound = rounding_bound(&exercise->problem.shape.qr, answer->precision);
    if (!measure(exercise, answer, CHECK_COLUMNS, accuracy, error)) {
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

const ExerciseKind qr_bounded = {pose_bounded, mark_bounded};

// ---- The exact check ----
// In fp16, one wrong value in a large factorisation is smaller than the rounding errors of the
// rest. But the reflectors of a triangle with its rows out of order only swap rows, so nothing is
// rounded, and Q R x must equal A x.

static bool pose_exact(Exercise *exercise, Error *error) {
    (void)error;
    exercise->inputs[0] = values_triangle(&exercise->problem.shape.qr);
    return true;
}

static double exact_weight(size_t column) {
    return 1 + random_unit(0, column);
}

static bool compare_exact(const Exercise *exercise, Factors *factors, Error *error) {
    const size_t n = exercise->problem.shape.qr.n;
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
        values_read(&exercise->inputs[0], column * factors->m, 1, factors->m, factors->column);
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

static bool mark_exact(const Exercise *exercise, const Answer *answer, Accuracy *accuracy,
                       Error *error) {
    if (!mark_scan(exercise, answer, NULL, NULL, accuracy, error) ||
        !mark_finite(exercise, answer, 0, accuracy, error)) {
        return false;
    }
    Factors factors;
    const bool ok = factors_open(&exercise->problem.shape.qr, answer, &factors, error) &&
                    compare_exact(exercise, &factors, error);
    factors_close(&factors);
    return ok;
}

const ExerciseKind qr_exact = {pose_exact, mark_exact};
