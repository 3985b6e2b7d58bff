// How far a time may stray from its baseline before that means anything.
#ifndef REPORTS_GATE_NOISE_H
#define REPORTS_GATE_NOISE_H

#include "reports/gate/history.h"

#define DEFAULT_THRESHOLD 1.1

enum {
    MOST_BASELINE_RUNS = 10
};

// A neighbour only ever adds time, so the fastest sample is by far the steadier. The median also
// shows what slows only some calls, as throttling does.
typedef enum {
    MEASURE_FASTEST,
    MEASURE_MEDIAN,
    MEASURE_COUNT
} Measure;

double time_by(Measure measure, const Row *row); // NaN where the row has none

// The latest rows of a key that are ok.
typedef struct {
    const Row *rows[MOST_BASELINE_RUNS];
    size_t count;
} Baseline;

Baseline baseline_of(const Reading *past, size_t count);

// Their lower quartile, which a few disturbed runs do not move. NaN where there is none.
double baseline_usual(const Baseline *baseline, Measure measure);

// How noisy a setting is, as factors, from all of its rows. None of them looks at how the new times
// differ from the old, so a slowdown of every row cannot pass for noise.
typedef struct {
    double within_runs;                 // of the rows' own intervals
    double between_runs[MEASURE_COUNT]; // the typical row's
    double widest_medians;              // the greatest range of a row's medians
} Noise;

Noise noise_of(Pool *pool, const Track *tracks, size_t count);

// One precision of a case, before and now.
typedef struct {
    Baseline baseline;
    const Row *now; // NULL where it is absent or not ok
} Pair;

typedef struct {
    double old_s, new_s;
    double ratio; // new over old; NaN where either has no time
    double noise; // the ratio that noise may reach
    Measure measure;
    bool is_slower, is_faster;
} Shift;

// Judges a case's precisions together. `threshold` is a factor.
void shifts_of_case(const Pair *pairs, size_t count, const Noise *noise, double threshold,
                    Shift *shifts);

#endif
