// How far a row's time has moved from its earlier runs, and whether that means anything.
#ifndef HISTORY_TIME_CHANGE_H
#define HISTORY_TIME_CHANGE_H

#include "history/steps.h"
#include "history/track.h"

#define DEFAULT_THRESHOLD 1.1

// A neighbour only ever adds time, so the fastest sample is by far the steadier. The median also
// shows what slows only some calls, as throttling does.
typedef enum {
    MEASURE_FASTEST,
    MEASURE_MEDIAN
} TimeMeasure;

// NaN where the row has none, is not ok or is emulated.
double time_by(TimeMeasure measure, const Row *row);

// Runs of one row that have a time, the earliest first.
typedef struct {
    TimeMeasure measure;
    PastRow past[LONGEST_SERIES];
    RunSeries times;
} TimedRuns;

// The latest of the past rows that have a time.
TimedRuns timed_runs(TimeMeasure measure, const PastRow *past, size_t count);

// Those that had the host's processors placed as `row` had them, and since the others' last step.
TimedRuns timed_runs_placed_like(const TimedRuns *runs, const Row *row);

// The time that a few disturbed runs do not move: the second fastest, or of two the faster.
double usual_time(const double *times, size_t count);

typedef struct {
    TimeMeasure measure;
    double old_s, new_s; // the usual time, and the new run's
    double ratio;        // new over old; NaN where either has no time
    double limit;        // the greatest ratio that passes
    bool is_slower, is_faster;
    bool is_excused; // it passes only because its processors' placement is new
} TimeChange;

// `now` may be NULL. `threshold` is a factor.
TimeChange time_change_of(const PastRow *past, size_t count, const Row *now, double threshold);

#endif
