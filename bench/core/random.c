#include "core/random.h"

#include "core/half.h"
#include "support/vectorised.h"

#include <math.h>

const char *const inputs_names[INPUTS_FILES + 1] = {"uniform", "positive", "normal", "file"};

// For x in (0, 1), to about 1e-12, from the series of 2 atanh((x - 1) / (x + 1)).
static double portable_log(double x) {
    double doublings = 0;
    while (x < M_SQRT1_2) {
        x *= 2;
        doublings++;
    }
    const double t = (x - 1) / (x + 1);
    double series = 0;
    for (int odd = 13; odd > 0; odd -= 2) {
        series = series * (t * t) + 1.0 / odd;
    }
    return 2 * t * series - doublings * M_LN2;
}

// Marsaglia's polar method, with a stream of its own for each element's attempts.
double random_normal(uint64_t key, uint64_t index) {
    const uint64_t attempts = random_bits(key, index);
    for (uint64_t draw = 0;; draw += 2) {
        const double x = 2 * random_unit(attempts, draw) - 1;
        const double y = 2 * random_unit(attempts, draw + 1) - 1;
        const double radius2 = x * x + y * y;
        if (radius2 > 0 && radius2 < 1) {
            return x * sqrt(-2 * portable_log(radius2) / radius2);
        }
    }
}

static inline double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Few vector units convert 64-bit integers, so random_unit's 53 bits are set in the fractions of
// two doubles, 2^20 and 1/2. Every sum up to the scaling is exact.
VECTORISED static void draw_evenly(const Draws *draws, double least, double scale, float *out) {
    const uint64_t step = draws->stride * RANDOM_STEP;
    uint64_t state = random_state(draws->key, draws->first);
    for (size_t i = 0; i < draws->count; i++, state += step) {
        const uint64_t bits = random_mix(state);
        const double high = double_of_bits(0x4130000000000000U | bits >> 32);
        const double low = double_of_bits(0x3fe0000000000000U | (bits >> 11 & 0x1fffffU));
        const double unit = (high - (0x1p20 + 0.5)) + low;
        out[i] = (float)(scale * ((1 - least) * unit + least));
    }
}

void random_inputs(const Draws *draws, Inputs inputs, double scale, float *out) {
    if (inputs != INPUTS_NORMAL) {
        draw_evenly(draws, inputs == INPUTS_POSITIVE ? 0 : -1, scale, out);
        return;
    }
    for (size_t i = 0; i < draws->count; i++) {
        out[i] = (float)(scale * random_normal(draws->key, draws->first + i * draws->stride));
    }
}

VECTORISED static void draw_signs(const Draws *draws, float unit, float *out) {
    const uint64_t step = draws->stride * RANDOM_STEP;
    uint64_t state = random_state(draws->key, draws->first);
    for (size_t i = 0; i < draws->count; i++, state += step) {
        out[i] = float_of_bits(bits_of_float(unit) ^ (uint32_t)random_mix(state) << 31);
    }
}

void random_signs(const Draws *draws, float unit, float *out) {
    draw_signs(draws, unit, out);
}
