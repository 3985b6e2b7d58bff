#include "network/accuracy/rounding.h"

#include <string.h>

// Masks lie below this.
#define MASKED (-1e8)

HalfRange value_range(const Value *value) {
    HalfRange range = {0};
    if (value_floats(value)) {
        half_range_add(&range, value_floats(value), value->count);
    }
    return range;
}

Value *wire_rounded(const Wire *wire, size_t lane, Error *error) {
    Value *value = wire_lane(wire, lane);
    const float *from = value_floats(value);
    if (!from) {
        return value_share(value);
    }
    Value *rounded = value_new(ELEMENT_FP32, &value->dims, error);
    float *to = value_floats(rounded);
    const size_t count = to ? value->count : 0;
    if (wire->is_constant) {
        for (size_t i = 0; i < count; i++) {
            to[i] = round_constant(from[i]);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            to[i] = round_to_half(from[i]);
        }
    }
    return rounded;
}

bool input_is_rounded(const Visit *visit, size_t wire) {
    return !node_is(visit->node, "Range") &&
           (wire == 0 || !node_among(visit->node, (const char *[]){"Resize", "Upsample", NULL}));
}

static Change change_of_reals(const Value *exact, const Value *other, bool may_be_masked) {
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
        return (Change){INFINITY, nonfinite};
    }
    // Where the exact values are all zero, only the absolute error is left.
    return (Change){sqrt(norm > 0 ? apart / norm : apart), 0};
}

Change output_change(const Value *exact, const Value *other, bool may_be_masked) {
    if (exact->is_sequence || !element_types[exact->type].is_readable) {
        return (Change){NAN, NAN};
    }
    if (exact->type != other->type || !dims_equal(&exact->dims, &other->dims)) {
        return (Change){1, 0};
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
    return (Change){different / (double)max_size(1, exact->count), 0};
}
