#include "network/accuracy/shadow.h"

#include <string.h>

static bool is_tiny(float value) {
    return fabsf(value) < HALF_LEAST_NORMAL && value != 0;
}

static float squeeze(const Wire *wire, float exact, float made) {
    if (!overflows(exact) && !overflows(made) && !is_tiny(made)) {
        return made;
    }
    return wire->is_constant ? round_constant(made) : round_to_half(made);
}

// The verdict waits for a node whose output is back in range, so the whole result goes on.
static void shade_overflowing(const Wire *wire, const float *exact, const float *made, size_t count,
                              float *shadow, Shading *shading) {
    for (size_t i = 0; i < count; i++) {
        shadow[i] = squeeze(wire, exact[i], made[i]);
        shading->inherits |=
            (overflows(exact[i]) || !isfinite(made[i])) && differs(made[i], exact[i]);
    }
}

// Only the entries that were lost go on; the others are judged here. True where some were lost.
static bool shade_in_range(const Wire *wire, const float *exact, const float *made, size_t count,
                           float *shadow, Shading *shading) {
    bool any_lost = false;
    double apart = 0;
    memcpy(shadow, exact, count * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        if (made[i] == exact[i] && !is_tiny(exact[i])) {
            continue;
        }
        const float held = squeeze(wire, exact[i], made[i]);
        const bool stays_tiny = is_tiny(exact[i]) && fabsf(held) <= HALF_LEAST_NORMAL;
        if ((stays_tiny || held == 0) && differs(held, exact[i])) {
            any_lost = true;
            shadow[i] = held;
            shading->inherits |= differs(made[i], exact[i]);
        }
        if (!stays_tiny && isfinite(exact[i])) {
            apart += ((double)held - exact[i]) * ((double)held - exact[i]);
        }
    }
    shading->is_harmed =
        !(apart <= ACCURACY_TOLERANCE * ACCURACY_TOLERANCE * shading->range.squares);
    return any_lost;
}

bool shadow_cast(Wire *wire, Value *made, Shading *shading, Error *error) {
    const Value *exact = wire->lanes[LANE_EXACT];
    *shading = (Shading){.range = value_range(exact)};
    const HalfRange *range = &shading->range;
    if (!value_floats(exact) || (made && !dims_equal(&made->dims, &exact->dims))) {
        shading->is_harmed = made && change_matters(value_change(exact, made));
        return true;
    }
    if (!made && range->overflowing + range->subnormal + range->flushed == 0) {
        return true;
    }
    Value *shadow = value_new(ELEMENT_FP32, &exact->dims, error);
    if (!shadow) {
        return false;
    }
    const float *from = value_floats(made ? made : exact);
    if (range->overflowing > 0) {
        shade_overflowing(wire, exact->data, from, exact->count, shadow->data, shading);
        wire->marks = MARK_OVERFLOWS;
    } else {
        bool lost = shade_in_range(wire, exact->data, from, exact->count, shadow->data, shading);
        if (shading->is_harmed) {
            // The node will be kept, so what follows starts from its right result.
            Shading alone = {.range = *range};
            lost =
                shade_in_range(wire, exact->data, exact->data, exact->count, shadow->data, &alone);
        }
        wire->marks = lost ? MARK_UNDERFLOWS : 0;
    }
    wire->lanes[LANE_SHADOW] = wire->marks ? value_share(shadow) : NULL;
    value_release(shadow);
    return true;
}
