// cmocka with the headers that it needs first, and a few assertions of our own.
#ifndef TESTS_SUPPORT_TESTING_H
#define TESTS_SUPPORT_TESTING_H

#include "core/shape.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#undef fail // cmocka has its own
#include <cmocka.h>

// False for a NaN too.
#define assert_near(value, expected, tolerance)                                                    \
    do {                                                                                           \
        if (!(fabs((double)(value) - (expected)) <= (tolerance))) {                                \
            fail_msg("%s is %.17g, not %.17g", #value, (double)(value), (double)(expected));       \
        }                                                                                          \
    } while (0)

static inline Shape shape_of(Workload workload, const char *text) {
    Shape shape;
    Error error;
    if (!shape_parse(workload, text, &shape, &error)) {
        fail_msg("%s", error.message);
    }
    return shape;
}

#endif
