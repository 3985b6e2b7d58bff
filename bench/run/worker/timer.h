// Times a case's precisions in short alternating bursts, so that their ratio holds when the
// machine's speed does not.
#ifndef RUN_WORKER_TIMER_H
#define RUN_WORKER_TIMER_H

#include "run/task.h"
#include "run/worker/trial.h"

// A trial that is loaded and checked.
typedef struct {
    Trial *trial;
    double call_s; // roughly
    Result *result;
} TimedTrial;

// Sets the timing in every result. At a failure it stops, sets that result's outcome instead, and
// returns false.
bool timer_race(const TimedTrial *timed_trials, size_t count, const RunSettings *method,
                const Listener *listener);

#endif
