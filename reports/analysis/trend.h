// One setting over many runs, and the runs on which its times moved to another level.
#ifndef REPORTS_ANALYSIS_TREND_H
#define REPORTS_ANALYSIS_TREND_H

#include "history/history.h"
#include "history/time_change.h"

enum {
    FEWEST_TREND_RUNS = 3,
    MOST_TREND_RUNS = LONGEST_SERIES // the latest
};

// A track on the trend's runs.
typedef struct {
    const Track *track;
    const Row *rows[MOST_TREND_RUNS]; // NULL where it has no time
    double relative[MOST_TREND_RUNS]; // its time over its first level; NaN likewise
    double change[MOST_TREND_RUNS];   // the new level over the one before; 0 where it stays
} TrendLine;

typedef struct {
    TrendLine *lines; // by case, then by precision
    size_t count;
    size_t run_count;
    const char *timestamps[MOST_TREND_RUNS];
} Trend;

// Of the setting that starts at track `first`. It has no line where there are too few runs.
//
// A change is a step, as the gate finds them; or a last run that it would call slower or faster.
Trend trend_of(Arena *arena, const History *history, size_t first);

size_t trend_case_span(const Trend *trend, size_t first);

#endif
