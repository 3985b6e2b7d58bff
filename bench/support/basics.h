// Small arithmetic that every module needs.
#ifndef SUPPORT_BASICS_H
#define SUPPORT_BASICS_H

#include <stddef.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))
#define MIB ((size_t)1 << 20)

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline size_t round_up(size_t value, size_t multiple) {
    return divide_up(value, multiple) * multiple;
}

// For qsort's comparisons.
static inline int order_of(double a, double b) {
    return (a > b) - (a < b);
}

static inline int order_doubles(const void *a, const void *b) {
    return order_of(*(const double *)a, *(const double *)b);
}

static inline int order_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// The value at a place from 0 to count - 1, on the line between its two neighbours.
static inline double interpolate(const double *values, size_t count, double place) {
    const size_t below = (size_t)place;
    const size_t above = min_size(below + 1, count - 1);
    return values[below] + (place - (double)below) * (values[above] - values[below]);
}

// The first of a list of orders that is not a tie.
static inline int first_order(const int *orders, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (orders[i] != 0) {
            return orders[i];
        }
    }
    return 0;
}

// Of sorted items: how many `order` finds equal to the key, and in `first` where they start.
static inline size_t equal_range(const void *key, const void *items, size_t count, size_t size,
                                 int (*order)(const void *key, const void *item), size_t *first) {
    const char *bytes = items;
    size_t end = count;
    for (*first = 0; *first < end;) {
        const size_t middle = *first + (end - *first) / 2;
        if (order(key, bytes + middle * size) > 0) {
            *first = middle + 1;
        } else {
            end = middle;
        }
    }
    while (end < count && order(key, bytes + end * size) == 0) {
        end++;
    }
    return end - *first;
}

#endif
