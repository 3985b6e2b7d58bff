// When to stop timing, and what the samples say. Both are pure functions of the samples.
#ifndef RUN_SAMPLER_H
#define RUN_SAMPLER_H

#include "results/row.h"

// The fewest whose range is a 95% interval for the median.
enum {
    FEWEST_SAMPLES = 6
};

typedef struct {
    double min_s, max_s; // of wall time
} StopRule;

// `seconds` are in the order taken, over `wall_s`. `scratch` has room for as many.
// While `stop` is STOP_NONE more are needed, and the other fields mean nothing.
Timing sampler_assess(const double *seconds, size_t count, double wall_s, StopRule rule,
                      double *scratch);

// A precision's samples, as far as its speedup needs them.
typedef struct {
    double median_s;
    const double *fastest_s; // in each turn; NaN where its samples were dropped
    size_t turns;
} TurnTimes;

// The ratio of the medians, with an interval from the turns that both took, in which drift cancels.
// All NaN where those are too few. `scratch` has room for own's turns, and may be those.
Speedup sampler_speedup(TurnTimes baseline, TurnTimes own, double *scratch);

#endif
