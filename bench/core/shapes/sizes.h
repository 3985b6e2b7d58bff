// Arithmetic on sizes, and their parsing, for the workloads' rows.
#ifndef CORE_SHAPES_SIZES_H
#define CORE_SHAPES_SIZES_H

#include "support/error.h"

#include <stdint.h>

// Far beyond any memory, yet sums of a few such operands in bytes still fit 64 bits.
#define MOST_ELEMENTS ((size_t)1 << 56)

_Static_assert(sizeof(size_t) == 8, "indexes are 64-bit");

// Saturates, so that shape_validate sees an overflow as a very large size.
static inline size_t times(size_t a, size_t b) {
    size_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline bool halve(size_t *length) {
    const bool divisible = *length > 1;
    *length = divide_up(*length, 2);
    return divisible;
}

static inline size_t *longer(size_t *a, size_t *b) {
    return *a >= *b ? a : b;
}

bool size_check(size_t elements, Error *error); // against MOST_ELEMENTS
bool size_parse(char *text, const char *name, size_t least, size_t *size, Error *error);

// Of a text such as "3x4".
size_t sizes_count(const char *text);

// Takes "MxNxK" or "MxN" off the front of `rest`.
bool sizes_parse(char **rest, size_t *const *sizes, size_t count, Error *error);

#endif
