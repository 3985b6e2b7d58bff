// What each precision does on one device, over all its cases, and which one to use.
#ifndef REPORTS_ANALYSIS_PROFILE_H
#define REPORTS_ANALYSIS_PROFILE_H

#include "reports/analysis/findings.h"
#include "support/arena.h"

// One precision on the cases with one limit. The largest case stands for them: it is fixed in
// advance, and the nearest to the peaks, whereas a mean would depend on the choice of cases.
// A useless result, an odd size or a time without an interval is chosen only where there is no
// other.
typedef struct {
    size_t count;
    const CaseResults *largest;
    Speedup speedup;    // of that case,
    SpeedupSplit split; // and its causes
    double rate;        // its arithmetic peak over fp32's
    double median;      // over all of them
    bool useless;       // see result_is_useless
    bool gains;         // it is clearly faster, and not useless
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
    double typical;                // the geometric mean of the largest cases' speedups
    double arithmetic_gain;        // its rate over fp32's
    size_t losses;                 // cases where it is clearly slower,
    double worst;                  // and the least of their speedups
    size_t statuses[STATUS_COUNT]; // of each case's best row
    size_t failures;               // cases where no implementation gave a result, and one failed
} PrecisionProfile;

typedef struct {
    PrecisionProfile of[PRECISION_COUNT];
    Finding findings[FINDING_COUNT];
    Precision safe;    // the best with a wide accumulator, or fp32 where none gains
    Precision fastest; // one with a narrow accumulator that is well ahead of `safe`, or else `safe`
    Precision featured; // `fastest`, or else the least slow; fp32 where none has a speedup
} DeviceProfile;

// NULL where the arena fails.
const DeviceProfile *profile_of(Arena *arena, const CaseResults *cases, size_t count);

// The precision of the set with the best typical speedup for its error; fp32 where none has one.
Precision profile_best_among(const DeviceProfile *profile, PrecisionSet set);

bool has_only_tiny_cases(const PrecisionProfile *profile); // all are launch-bound

#endif
