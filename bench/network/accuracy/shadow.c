// What fp16's range, apart from its precision, makes of a tensor.
#include "network/accuracy/ranges.h"

static bool is_tiny(float value) {
    return fabsf(value) < HALF_LEAST_NORMAL && value != 0;
}

static float limit_range(const TracedTensor *tensor, float exact, float made) {
    const bool is_in_range = !overflows(exact) && !overflows(made) && !is_tiny(made);
    return is_in_range ? made : round_value(made, tensor->is_constant);
}

// The verdict waits for a node whose output is back in range, so the whole result goes on.
static void shadow_overflowing(const TracedTensor *tensor, const float *exact, const float *made,
                               size_t count, float *shadow, ShadowResult *result) {
    for (size_t i = 0; i < count; i++) {
        shadow[i] = limit_range(tensor, exact[i], made[i]);
        result->inherits |=
            (overflows(exact[i]) || !isfinite(made[i])) && differs(made[i], exact[i]);
    }
}

// Only the entries that were lost go on; the others are judged here. True where some were lost.
static bool shadow_in_range(const TracedTensor *tensor, const float *exact, const float *made,
                            size_t count, float *shadow, ShadowResult *result) {
    bool any_lost = false;
    double apart = 0;
    memcpy(shadow, exact, count * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        if (made[i] == exact[i] && !is_tiny(exact[i])) {
            continue;
        }
        const float held = limit_range(tensor, exact[i], made[i]);
        const bool stays_tiny = is_tiny(exact[i]) && fabsf(held) <= HALF_LEAST_NORMAL;
        if ((stays_tiny || held == 0) && differs(held, exact[i])) {
            any_lost = true;
            shadow[i] = held;
            result->inherits |= differs(made[i], exact[i]);
        }
        if (!stays_tiny && isfinite(exact[i])) {
            apart += ((double)held - exact[i]) * ((double)held - exact[i]);
        }
    }
    result->is_harmed = !(apart <= ACCURACY_TOLERANCE * ACCURACY_TOLERANCE * result->range.squares);
    return any_lost;
}

bool shadow_update(TracedTensor *tensor, RuntimeValue *made, ShadowResult *result, Error *error) {
    const RuntimeValue *exact = tensor->exact;
    *result = (ShadowResult){.range = value_range(exact)};
    const HalfRange *range = &result->range;
    if (!value_floats(exact) || (made && !dims_equal(&made->dims, &exact->dims))) {
        result->is_harmed = made && change_matters(value_change(exact, made, true));
        return true;
    }
    if (!made && range->overflowing + range->subnormal + range->flushed == 0) {
        return true;
    }
    RuntimeValue *shadow = value_new(ELEMENT_FP32, &exact->dims, error);
    if (!shadow) {
        return false;
    }
    const float *from = value_floats(made ? made : exact);
    if (range->overflowing > 0) {
        shadow_overflowing(tensor, exact->data, from, exact->count, shadow->data, result);
        tensor->flags = FLAG_OVERFLOWS;
    } else {
        bool lost = shadow_in_range(tensor, exact->data, from, exact->count, shadow->data, result);
        if (result->is_harmed) {
            // The node will be kept, so what follows starts from its right result.
            ShadowResult alone = {.range = *range};
            lost = shadow_in_range(tensor, exact->data, exact->data, exact->count, shadow->data,
                                   &alone);
        }
        tensor->flags = lost ? FLAG_UNDERFLOWS : 0;
    }
    tensor->variants[SHADOW] = tensor->flags ? value_share(shadow) : NULL;
    value_release(shadow);
    return true;
}
