// What a baseline says of a case, for a run that is to repeat it.
#ifndef RUN_PRECEDENTS_H
#define RUN_PRECEDENTS_H

#include "run/task.h"

// A baseline's word on one key.
typedef struct {
    const Row *row;   // its latest that was not skipped
    double fastest_s; // the usual time of its fastest sample; NaN where it has none
} BaselineKey;

// Those of one case, on any device. They are borrowed.
typedef struct {
    const BaselineKey *items;
    size_t count;
} BaselineCase;

// For a card of that model, and among twins for the one with that ID.
Precedents precedents_for(BaselineCase baseline, const char *backend, const char *model,
                          const char *id, const char *implementation);

#endif
