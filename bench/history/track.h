// One row's key over many runs.
#ifndef HISTORY_TRACK_H
#define HISTORY_TRACK_H

#include "results/row.h"

typedef struct {
    const Row *row;
    size_t run;   // 0 is the earliest
    size_t track; // tells the tracks apart while the runs are numbered
} PastRow;

typedef struct {
    const Row *latest;   // `now`, or else the last of the past
    const PastRow *past; // the earliest first
    size_t past_count;
    const Row *now; // NULL where the new side lacks it; of several, a failed one or the latest
    bool is_twin;   // cards of this model ran side by side
} Track;

// Whether a new run must have it: the last run has it, or most of them do.
bool track_is_expected(const Track *track, size_t run_count);

// Whether it must be ok in a new run: it was in its last run, or in most of them.
bool track_was_ok(const Track *track);

// The latest of its past that is ok, or else the latest; NULL where it has no past.
const Row *track_last_good(const Track *track);

#endif
