#include "core/random.h"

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
