// The bfloat16 conversions, against the format's definition and over every pattern.
#include "core/bfloat.h"
#include "tests/support/testing.h"

#include <math.h>

enum {
    SIGN = 0x8000,
    INF = 0x7f80,
    PATTERNS = 0x10000
};

// Infinity's pattern gives 2^128, which is where rounding places it.
static double by_definition(unsigned bits) {
    const int exponent = (int)(bits >> 7 & 255U);
    const double fraction = (bits & 127U) / 128.0;
    const double magnitude = exponent ? ldexp(1 + fraction, exponent - 127) : ldexp(fraction, -126);
    return bits & SIGN ? -magnitude : magnitude;
}

static void every_number_widens_exactly_and_comes_back(void **state) {
    (void)state;
    for (unsigned bits = 0; bits < PATTERNS; bits++) {
        const unsigned magnitude = bits & ~SIGN;
        const float wide = bfloat_to_float((Bfloat)bits);
        assert_int_equal(isnan(wide) != 0, magnitude > INF);
        assert_int_equal(isinf(wide) != 0, magnitude == INF);
        assert_int_equal(signbit(wide) != 0, (bits & SIGN) != 0);
        assert_true(magnitude >= INF || wide == by_definition(bits));
        assert_true(magnitude > INF || bfloat_from_float(wide) == bits);
    }
}

static void midpoints_go_to_even_and_their_neighbours_to_the_nearer(void **state) {
    (void)state;
    for (unsigned inner = 0; inner < PATTERNS; inner++) {
        if ((inner & ~SIGN) < INF) {
            const unsigned outer = inner + 1;
            const float middle = (float)((by_definition(inner) + by_definition(outer)) / 2);
            assert_int_equal(bfloat_from_float(middle), inner + inner % 2);
            assert_int_equal(bfloat_from_float(nextafterf(middle, 0)), inner);
            assert_int_equal(bfloat_from_float(nextafterf(middle, copysignf(INFINITY, middle))),
                             outer);
        }
    }
}

// Among them are those whose payload would be dropped, and those that would carry into the sign.
static void a_nan_stays_one(void **state) {
    (void)state;
    static const uint32_t low_bits[] = {0, 1, 0x7fff, 0x8000, 0xffff};
    for (uint32_t upper = 0; upper < PATTERNS; upper++) {
        for (size_t i = 0; i < COUNT_OF(low_bits); i++) {
            const float value = float_of_bits(upper << 16 | low_bits[i]);
            assert_int_equal((bfloat_from_float(value) & ~SIGN) > INF, isnan(value) != 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_number_widens_exactly_and_comes_back),
        cmocka_unit_test(midpoints_go_to_even_and_their_neighbours_to_the_nearer),
        cmocka_unit_test(a_nan_stays_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
