// Times a case's precisions in short alternating bursts, so that their ratio holds when the
// machine's speed does not.
#ifndef RUN_WORKER_TIMER_H
#define RUN_WORKER_TIMER_H

#include "run/worker/trial.h"

// One precision of a case.
typedef struct {
    Trial trial;
    double call_s; // roughly
    bool skips_energy;
    Result *result;
} Measurement;

// The trials are loaded and checked. Sets the timing in every result. At a failure it stops, sets
// that result's outcome instead, and returns false.
bool time_in_turns(Measurement *const *measurements, size_t count, const RunSettings *settings);

#endif
