// What each precision does on one device, over all its cases, and which one to use.
#ifndef REPORTS_ANALYSIS_PROFILE_H
#define REPORTS_ANALYSIS_PROFILE_H

#include "reports/analysis/advice.h"

// One precision on the largest regular case with one limit.
typedef struct {
    const CaseResults *largest; // see case_is_better_example; NULL where none has a speedup
    Speedup speedup;            // of that case,
    SpeedupSplit split;         // and its causes
    bool useless;               // see result_is_useless
} BoundGain;

// Of one metric, over the cases that have it. With none, the figures are NaN.
typedef struct {
    size_t count;
    double least, median, most;
    const CaseResults *least_case, *most_case;
} MetricSpread;

typedef struct {
    BoundGain gains[BOUND_COUNT];
    MetricSpread metrics[METRIC_COUNT];
    double arithmetic_gain;        // its rate over fp32's
    size_t statuses[STATUS_COUNT]; // of each case's best row
} PrecisionProfile;

typedef struct {
    PrecisionProfile of[PRECISION_COUNT];
    Finding findings[FINDING_COUNT];
    Advice advice[BOUND_COUNT];
    Precision featured; // the candidate of the first advice that gains, or else that has one
} DeviceProfile;

// `unsafe` is as for advice_on. NULL where the arena fails.
const DeviceProfile *profile_of(Arena *arena, const CaseResults *cases, size_t count,
                                PrecisionSet unsafe);

#endif
