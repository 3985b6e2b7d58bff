// Whether a row's errors have grown since its earlier runs.
#ifndef HISTORY_GROWTH_H
#define HISTORY_GROWTH_H

#include "history/track.h"

// The figure of accuracy that grew, or else the error.
typedef struct {
    const char *column;
    double before, now; // `before` is the worst of the latest level
    bool has_grown;
} ErrorGrowth;

ErrorGrowth error_growth_of(const Track *track);

#endif
