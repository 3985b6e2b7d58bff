#include "network/accuracy/comparison.h"

#include "core/half.h"

#include <math.h>

#define MASK_LEVEL (-1e8F)
#define LOWEST_MASK_LEVEL (-1e30F) // which no computed value reaches

bool is_masked(float exact, float other) {
    return exact < MASK_LEVEL && other < -HALF_MAX / 2 &&
           (other > -INFINITY || exact < LOWEST_MASK_LEVEL);
}

size_t count_differences(const RuntimeValue *exact, const RuntimeValue *other) {
    const size_t bytes = element_types[exact->type].bits / 8;
    size_t different = 0;
    for (size_t i = 0; exact->data && i < exact->count; i++) {
        different += memcmp((const char *)exact->data + i * bytes,
                            (const char *)other->data + i * bytes, bytes) != 0;
    }
    return different;
}

static void judge_reals(const RuntimeValue *exact, const RuntimeValue *other,
                        OutputChange *change) {
    const float *rights = value_floats(exact);
    double apart = 0;
    double norm = 0;
    for (size_t i = 0; i < exact->count; i++) {
        const double right = rights ? rights[i] : element_value(exact->type, exact->data, i);
        const double got =
            rights ? value_floats(other)[i] : element_value(other->type, other->data, i);
        if (right < MASK_LEVEL && is_masked((float)right, (float)got)) {
            continue;
        }
        if (isfinite(right) && isfinite(got)) {
            apart += (got - right) * (got - right);
            norm += right * right;
        } else {
            change->nonfinite += isfinite(right) || right == -INFINITY;
        }
    }
    // Where the exact values are all zero, only the absolute error is left.
    change->error = change->nonfinite > 0 ? INFINITY : sqrt(norm > 0 ? apart / norm : apart);
}

bool output_change(const RuntimeValue *exact, const RuntimeValue *parts, const RuntimeValue *other,
                   double tolerance, OutputChange *change, Error *error) {
    *change = (OutputChange){NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (exact->is_sequence || !element_types[exact->type].is_readable) {
        return true;
    }
    change->nonfinite = 0;
    if (!values_are_alike(exact, other)) {
        change->error = 1;
    } else if (!element_types[exact->type].is_real) {
        change->error = (double)count_differences(exact, other) / (double)max_size(1, exact->count);
    } else {
        judge_reals(exact, other, change);
    }
    if (!value_floats(exact) || !values_are_alike(exact, other)) {
        return true;
    }
    judge_classes(exact, other, tolerance, change);
    return change->nonfinite > 0 || (judge_parts(exact, other, change, error) &&
                                     (!parts || judge_joined(exact, parts, other, change, error)));
}
