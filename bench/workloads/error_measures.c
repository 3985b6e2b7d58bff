#include "workloads/error_measures.h"

#include "support/vectorised.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static double square(double value) {
    return value * value;
}

void tally_add(Tally *tally, double weight, double result, double exact, double rounded) {
    tally->exact += weight * square(exact);
    tally->total += weight * square(result - exact);
    tally->inputs += weight * square(rounded - exact);
    tally->arithmetic += weight * square(result - rounded);
    tally->largest_exact = fmax(tally->largest_exact, fabs(exact));
    tally->largest_difference = fmax(tally->largest_difference, fabs(result - exact));
    tally->count++;
}

// A reference of zero, as when terms cancel, is matched by zero alone. Anything else is all error.
static double relative(double difference, double reference) {
    return reference == 0 ? difference != 0 : difference / reference;
}

void tally_finish(const Tally *tally, Accuracy *accuracy) {
    accuracy->error = sqrt(relative(tally->total, tally->exact));
    accuracy->error_inputs = sqrt(relative(tally->inputs, tally->exact));
    accuracy->error_arithmetic = sqrt(relative(tally->arithmetic, tally->exact));
    accuracy->error_max = relative(tally->largest_difference, tally->largest_exact);
    accuracy->checked = (double)tally->count;
}

bool tally_in_range(const Tally *tally, Format storage, Error *error) {
    const FormatInfo *format = &formats[storage];
    // A kernel that skips padding can be finite where the reference has Inf times zero.
    if (!isfinite(tally->inputs)) {
        return fail_as(error, STATUS_OVERFLOW,
                       "an input is beyond the range of %s, which ends at %.5g", format->name,
                       format->largest);
    }
    if (tally->largest_exact > format->largest * (1 + format->unit_roundoff)) {
        return fail_as(error, STATUS_OVERFLOW,
                       "the true result reaches %.3g, beyond the range of %s, which ends at %.5g",
                       tally->largest_exact, format->name, format->largest);
    }
    return true;
}

bool inputs_in_range(const Values inputs[MOST_OPERANDS], Format storage, Error *error) {
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        float largest = (float)inputs[i].largest;
        format_round(storage, &largest, 1);
        if (inputs[i].kind == VALUES_GIVEN && isinf(largest)) {
            return fail_as(error, STATUS_OVERFLOW,
                           "an input reaches %.5g, beyond the range of %s, which ends at %.5g",
                           inputs[i].largest, formats[storage].name, formats[storage].largest);
        }
    }
    return true;
}

VECTORISED static size_t count_nonfinite(const float *values, size_t count) {
    size_t nonfinite = 0;
    for (size_t i = 0; i < count; i++) {
        nonfinite += !(fabsf(values[i]) <= FLT_MAX);
    }
    return nonfinite;
}

bool mark_scan(const TestProblem *test_problem, const KernelOutput *answer, Visit visit,
               void *context, Accuracy *accuracy, Error *error) {
    enum {
        STRETCH = 1 << 16
    };
    const OperandSizes sizes = shape_operands(&test_problem->problem.shape);
    float *values = allocate(min_size(STRETCH, sizes.outputs[0]), sizeof *values, error);
    bool ok = values != NULL;
    size_t nonfinite = 0;
    for (size_t output = 0; output < MOST_OPERANDS; output++) {
        for (size_t first = 0; ok && first < sizes.outputs[output]; first += STRETCH) {
            const size_t count = min_size(STRETCH, sizes.outputs[output] - first);
            ok = answer->read(answer->context, output, first, count, values, error);
            nonfinite += count_nonfinite(values, count);
            if (ok && visit && output == 0) {
                visit(context, first, count, values);
            }
        }
    }
    free(values);
    accuracy->nonfinite = ok ? (double)nonfinite : NAN;
    return ok;
}

bool mark_finite(const TestProblem *test_problem, const KernelOutput *answer, double reach,
                 const Accuracy *accuracy, Error *error) {
    if (!inputs_in_range(test_problem->inputs, precisions[answer->precision].input, error)) {
        return false;
    }
    if (accuracy->nonfinite == 0) {
        return true;
    }
    const FormatInfo *format = &formats[precisions[answer->precision].input];
    const OperandSizes sizes = shape_operands(&test_problem->problem.shape);
    const size_t outputs = sizes.outputs[0] + sizes.outputs[1];
    const double largest_input =
        fmax(test_problem->inputs[0].largest, test_problem->inputs[1].largest);
    if (fmax(reach, largest_input) <= format->largest) {
        return fail_as(error, STATUS_WRONG,
                       "%.0f of %zu outputs are unwritten, Inf or NaN, though nothing can overflow",
                       accuracy->nonfinite, outputs);
    }
    return fail_as(error, STATUS_OVERFLOW,
                   "values leave the range of %s, which ends at %.5g: %.0f of %zu outputs are Inf "
                   "or NaN",
                   format->name, format->largest, accuracy->nonfinite, outputs);
}
