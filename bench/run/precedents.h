// What a baseline says of a case, for a run that is to repeat it.
#ifndef RUN_PRECEDENTS_H
#define RUN_PRECEDENTS_H

#include "history/track.h"
#include "run/task.h"

// A baseline's tracks of one case, on any device. They are borrowed.
typedef struct {
    const Track *items;
    size_t count;
} BaselineCase;

// Those of one device and implementation; NULL for a precision that the baseline lacks.
typedef struct {
    const Track *of[PRECISION_COUNT];
} CaseTracks;

// For a card of that model, and among twins for the one with that ID.
CaseTracks baseline_tracks(BaselineCase baseline, const char *backend, const char *model,
                           const char *id, const char *implementation);

Precedents precedents_of(const CaseTracks *tracks);

#endif
