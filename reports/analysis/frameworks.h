// What a framework's usual half mode gets on an NVIDIA card, over true fp32.
#ifndef REPORTS_ANALYSIS_FRAMEWORKS_H
#define REPORTS_ANALYSIS_FRAMEWORKS_H

#include "reports/analysis/devices.h"
#include "reports/analysis/framework_rules.h"

// Which rows a figure comes from.
typedef enum {
    EVIDENCE_NONE,      // none can tell, so there is no speedup
    EVIDENCE_AS_CALLED, // the library, timed or modelled as the framework calls it
    EVIDENCE_STAND_IN   // other kernels in the same precision
} FrameworkEvidence;

// What sets the speedup.
typedef enum {
    CAUSE_KEEPS_FP32,
    CAUSE_EMULATED_TENSOR_CORES,
    CAUSE_LIBRARY_CLIFF,
    CAUSE_LAUNCH,
    CAUSE_BYTES,
    CAUSE_FP32_SUMS,    // which miss the card's fast half arithmetic
    CAUSE_NO_FAST_HALF, // the card has none
    CAUSE_HALF_ARITHMETIC,
    CAUSE_TENSOR_CORES
} FrameworkCause;

// Of one case.
typedef struct {
    // NULL where the device is no NVIDIA card of a known kind, or frameworks have no half mode for
    // the workload. Then the speedups are NaN, and the rest means nothing.
    const FrameworkRule *rule;
    Framework framework;
    const CaseResults *results;
    Precision precision;
    FrameworkCause cause;
    FrameworkEvidence evidence;
    const Row *row; // that gives the speedup, or NULL
    Speedup speedup;
    // With the rule's switch, or else with the half sums that only a call of one's own reaches.
    Precision switched_to; // fp32 where there is neither
    Speedup switched;      // NaN where no row tells
    bool switch_is_tried;  // it has a result, which may be useless
    bool switch_gains;     // enough to be worth naming
    bool fp32_is_tf32;
} FrameworkResult;

FrameworkResult framework_result(Arena *arena, const DeviceResults *device, Framework framework,
                                 const CaseResults *results);

// Of one workload's cases under one limit.
typedef struct {
    // The case with the median speedup. Where none has a speedup, it is the first; where there is
    // no such case, its rule is NULL. Its switch's speedup is the highest of any case that it
    // helps.
    FrameworkResult typical;
    size_t cases; // with a speedup
    double least, most;
} FrameworkGain;

typedef struct {
    FrameworkGain of[WORKLOAD_COUNT][BOUND_COUNT];
} FrameworkGains;

FrameworkGains framework_gains(Arena *arena, const DeviceResults *device, Framework framework);

// One for a limit: that of the first workload with a speedup, or else with a rule; or NULL.
const FrameworkGain *framework_gain_under(const FrameworkGains *gains, Bound bound);

#endif
