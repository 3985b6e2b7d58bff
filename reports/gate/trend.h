// One setting over many nights, and the nights on which its times moved to another level.
#ifndef REPORTS_GATE_TREND_H
#define REPORTS_GATE_TREND_H

#include "history/history.h"
#include "history/time_change.h"

enum {
    FEWEST_NIGHTS = 3,
    MOST_NIGHTS = LONGEST_SERIES // the latest
};

// A track on the trend's nights.
typedef struct {
    const Track *track;
    const Row *rows[MOST_NIGHTS]; // NULL where it has no time
    double relative[MOST_NIGHTS]; // its time over its first level; NaN likewise
    double change[MOST_NIGHTS];   // the new level over the one before; 0 where it stays
    bool starts_case;
} Course;

typedef struct {
    Course *courses; // by case, then by precision
    size_t count;
    size_t nights;
    const char *timestamps[MOST_NIGHTS];
} Trend;

// Of the setting that starts at track `first`. It has no course where there are too few nights.
//
// A change is a step, as the gate finds them; or a last night that it would call slower or faster.
Trend trend_of(Arena *arena, const History *history, size_t first);

size_t trend_case_span(const Trend *trend, size_t first);

#endif
