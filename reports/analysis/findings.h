// Things in a device's rows that a reader could miss or misread. Each is one small rule.
#ifndef REPORTS_ANALYSIS_FINDINGS_H
#define REPORTS_ANALYSIS_FINDINGS_H

#include "reports/analysis/comparison.h"

typedef enum {
    FINDING_OVERFLOW,
    FINDING_UNDERFLOW,
    FINDING_SPOILED_OPERANDS,
    FINDING_STALLED_SUM,
    FINDING_ORTHOGONALITY,
    FINDING_COARSE_FP32,
    FINDING_SLOWER,
    FINDING_ODD_SIZE,
    FINDING_LAUNCH,
    FINDING_BELOW_PEAK,
    FINDING_ABOVE_PEAK,
    FINDING_THROTTLED,
    FINDING_SHARED,
    FINDING_NOISY,
    FINDING_WITHIN_NOISE,
    FINDING_MIXED_ALGORITHMS,
    FINDING_UNBACKED,
    FINDING_COUNT
} FindingKind;

typedef struct {
    size_t cases; // 0: the rule is silent
    bool in[PRECISION_COUNT];
    // The worst instance, and the figure that the rule took from it.
    const CaseResults *results;
    const Row *row;
    double value;
} Finding;

Finding find(const DeviceResults *device, FindingKind kind);

// Whether the rule fires on the case's best row of that precision.
bool finding_holds(const DeviceResults *device, const CaseResults *results, Precision precision,
                   FindingKind kind);

// Whether that row's error is so large that its speed counts for nothing.
bool result_is_useless(const DeviceResults *device, const CaseResults *results,
                       Precision precision);

// The same case with its sizes rounded up to multiples of 8, where that is another case of the
// device; otherwise NULL.
const CaseResults *padded_neighbour(const DeviceResults *device, const CaseResults *results);

#endif
