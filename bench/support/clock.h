#ifndef SUPPORT_CLOCK_H
#define SUPPORT_CLOCK_H

#include <stdlib.h>
#include <time.h>

// Seconds on a clock that never steps.
static inline double clock_seconds(void) {
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0) {
        abort(); // Linux always has this clock, and no time would be better than a wrong one
    }
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
