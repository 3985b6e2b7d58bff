// The time of a whole list of cases on one device, each counted as often as it occurs.
#ifndef REPORTS_ANALYSIS_TOTALS_H
#define REPORTS_ANALYSIS_TOTALS_H

#include "reports/analysis/devices.h"

// A case with no time in the precision, or a useless result, stays in fp32, so that all totals are
// of the same work.
typedef struct {
    double seconds;
    double least_s, most_s; // if every case's speedup were at one end of its interval
    Speedup speedup;        // NaN where every case stays in fp32
    size_t cases;           // that do not stay in fp32
} TotalTime;

typedef struct {
    const DeviceResults *device;
    const char *network; // empty for the cases that are of no network
    size_t cases;        // those with an fp32 time; the totals are of these
    size_t left_out;
    double calls, flops;
    TotalTime of[PRECISION_COUNT];
    TotalTime mix; // each case in the best precision that has a wide accumulator and clearly gains
    // The best precisions with a wide and with a narrow accumulator; fp32 where none has a speedup.
    Precision best, best_narrow;
    PrecisionSet spoiled; // on some case: see result_is_spoiled
} Totals;

Totals totals_of(const DeviceResults *device, const char *network);

// The best of the set for its error that is spoiled on no case; fp32 where none has a speedup.
Precision totals_best(const Totals *totals, PrecisionSet set);

SpeedupSplit totals_split(const Totals *totals, Precision precision); // its speedup's causes

double case_total_s(const CaseResults *results); // its fp32 time by its count

// Whether they hold fewer FLOPs than these, beyond what the order of summing changes.
bool totals_fall_short(const Totals *totals, double flops);

bool totals_include(const Totals *totals, const CaseResults *results);
bool totals_leave_out(const Totals *totals, const CaseResults *results); // for want of an fp32 time

// Whether some case that is of no network occurs more than once.
bool device_has_counts(const DeviceResults *device);

// Whether a change is large and sure enough to act on.
bool speedup_gains(Speedup speedup, bool modelled);
bool speedup_loses(Speedup speedup, bool modelled);

#endif
