#include "network/accuracy/rounding.h"

// Masks lie below this.
#define MASKED (-1e8)

HalfRange value_range(const RuntimeValue *value) {
    HalfRange range = {0};
    if (value_floats(value)) {
        half_range_add(&range, value_floats(value), value->count);
    }
    return range;
}

RuntimeValue *value_rounded(RuntimeValue *value, bool is_constant, Error *error) {
    const float *from = value_floats(value);
    if (!from) {
        return value_share(value);
    }
    RuntimeValue *rounded = value_new(ELEMENT_FP32, &value->dims, error);
    float *to = value_floats(rounded);
    for (size_t i = 0, count = to ? value->count : 0; i < count; i++) {
        to[i] = round_value(from[i], is_constant);
    }
    return rounded;
}

bool input_is_rounded(const NodeRun *run, size_t input) {
    return !node_is(run->node, "Range") &&
           (input == 0 || !node_among(run->node, "Resize Upsample"));
}

static ValueChange change_of_reals(const RuntimeValue *exact, const RuntimeValue *other,
                                   bool may_be_masked) {
    double apart = 0;
    double norm = 0;
    double nonfinite = 0;
    for (size_t i = 0; i < exact->count; i++) {
        const bool is_fp32 = exact->type == ELEMENT_FP32;
        const double right =
            is_fp32 ? value_floats(exact)[i] : element_value(exact->type, exact->data, i);
        const double got =
            is_fp32 ? value_floats(other)[i] : element_value(other->type, other->data, i);
        if (!isfinite(right) || (may_be_masked && right < MASKED && got < -HALF_MAX / 2)) {
            nonfinite += right == -INFINITY && !(got < INFINITY);
            continue;
        }
        nonfinite += !isfinite(got);
        apart += isfinite(got) ? (got - right) * (got - right) : 0;
        norm += right * right;
    }
    if (nonfinite > 0) {
        return (ValueChange){INFINITY, nonfinite};
    }
    // Where the exact values are all zero, only the absolute error is left.
    return (ValueChange){sqrt(norm > 0 ? apart / norm : apart), 0};
}

ValueChange value_change(const RuntimeValue *exact, const RuntimeValue *other, bool may_be_masked) {
    if (exact->is_sequence || !element_types[exact->type].is_readable) {
        return (ValueChange){NAN, NAN};
    }
    if (exact->type != other->type || !dims_equal(&exact->dims, &other->dims)) {
        return (ValueChange){1, 0};
    }
    if (element_types[exact->type].is_real) {
        return change_of_reals(exact, other, may_be_masked);
    }
    const size_t bytes = element_types[exact->type].bits / 8;
    double different = 0;
    for (size_t i = 0; i < exact->count; i++) {
        different += memcmp((const char *)exact->data + i * bytes,
                            (const char *)other->data + i * bytes, bytes) != 0;
    }
    return (ValueChange){different / (double)max_size(1, exact->count), 0};
}
