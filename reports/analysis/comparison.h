// Rows grouped by device and case, each set against its baseline. Nothing here is worded.
#ifndef REPORTS_ANALYSIS_COMPARISON_H
#define REPORTS_ANALYSIS_COMPARISON_H

#include "reports/analysis/cause.h"
#include "support/arena.h"

// The baseline's time over a row's. The interval follows from theirs. NaN means absent.
typedef struct {
    double ratio, low, high;
} Speedup;

Speedup speedup_of(const Row *row, const Row *baseline); // either may be NULL
bool speedup_is_clear(Speedup speedup);                  // it has an interval that excludes 1

typedef struct {
    const Row *row;
    Speedup speedup;     // over the case's baseline
    Speedup own_speedup; // over fp32 in the row's own implementation
} Comparison;

typedef struct {
    const Case *subject;
    const Row *earliest; // in the order of the run
    const Row *baseline; // the fastest correct fp32 row, or NULL
    Bound bound;         // of the baseline
    Comparison *all;     // by precision, the best first
    size_t count;
    // The fastest row whose time counts, or else the one that says most. NULL: there is no row.
    const Comparison *best[PRECISION_COUNT];
    bool has_failure[PRECISION_COUNT]; // in any implementation
} CaseResults;

// One device in one setting: another cache mode or thread count makes another of these.
typedef struct {
    const Row *earliest;
    const char *name;  // tells it from the study's other devices
    const char *hosts; // a list, where they shared one job
    size_t host_count;
    bool modelled;
    const struct Profile *profile;
    const CaseResults **by_problem; // its cases, for searching
    CaseResults *cases;             // by workload, then in the order of the run
    size_t case_count;
    const Comparison *all;
    size_t count;
    size_t runs, superseded;   // how many were merged, and the rows left out for a later run's
    bool has[PRECISION_COUNT]; // some row of the precision is not `unsupported`
    const Problem *usual;      // its inputs, scale and seed are those of most cases
} DeviceResults;

typedef struct {
    DeviceResults *devices; // in the order of the run
    size_t device_count;
    const Row **layer_checks; // untimed, and so on no device here: see case_checks_a_layer
    size_t layer_check_count;
} Study;

// Borrows the rows. Where the pool fails, the study is empty.
Study study_rows(Arena *arena, const Row *rows, size_t total);

// The best row of a precision where it is `ok`, or NULL.
const Row *case_result(const CaseResults *results, Precision precision);

// That row's speedup; NaN where there is none.
Speedup case_speedup(const CaseResults *results, Precision precision);

// In the unit that matters under that limit: bytes, or else FLOPs.
bool case_is_larger(const CaseResults *results, const CaseResults *other, Bound bound);

// The same operands, with the sizes that tensor cores need rounded up to multiples of 8.
Problem case_padded(const CaseResults *results);
bool case_is_odd(const CaseResults *results); // padding changes it, and it is not a vector

// The device's case with these operands, under any label, or NULL.
const CaseResults *device_find_case(const DeviceResults *device, const Case *subject);

// Whether a precision's speedup is over another implementation's fp32.
bool case_mixes_implementations(const CaseResults *results, Precision precision);

typedef struct {
    char text[256];
} DeviceName;

DeviceName report_device_name(const Row *row); // as the report prints it

// For rows of one array.
static inline int order_in_run(const Row *a, const Row *b) {
    return (a > b) - (a < b);
}

#endif
