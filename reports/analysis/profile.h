// What each precision does on one device, over all its cases, and which one to use.
#ifndef REPORTS_ANALYSIS_PROFILE_H
#define REPORTS_ANALYSIS_PROFILE_H

#include "reports/analysis/comparison.h"

// One precision on the cases with one limit. The largest case speaks for them: it is fixed in
// advance, and the nearest to the peaks, whereas a mean would depend on the choice of cases.
// A useless result, an odd size or a time without an interval speaks only where there is no other.
typedef struct {
    size_t count;
    const CaseResults *largest;
    Speedup speedup; // its own,
    Split split;     // and the causes
    double median;   // over all of them
    bool useless;    // see result_is_useless
    bool gains;      // it is clearly faster, and not useless
} Gain;

typedef struct {
    Gain gains[BOUND_COUNT];
    double typical;         // the geometric mean of the largest cases' speedups
    double arithmetic_gain; // its rate over fp32's
    // Medians, and the largest error.
    double error, error_inputs, error_arithmetic, memory_share;
    double largest_error;
    size_t compared, losses; // cases with a speedup, and those where it is clearly slower
    double worst;            // of those speedups
    size_t failures;         // cases where no implementation gave a result, and one failed
} PrecisionProfile;

typedef struct Profile {
    PrecisionProfile of[PRECISION_COUNT];
    Precision safe;    // the fastest that sums in fp32, or fp32 itself where none gains
    Precision fastest; // one that sums in fp16 and is well ahead of `safe`, or else `safe`
    bool has_speedup;
} Profile;

// The precision that the answer is about: the one to use, or else the best of a bad lot.
Precision profile_subject(const Profile *profile);

// NULL where the pool fails.
const Profile *profile_device(Arena *arena, const DeviceResults *device);

#endif
