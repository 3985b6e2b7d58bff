// Runs a plan on every device and implementation of an inventory, one worker at a time: an idle
// library's threads spin, and would slow a neighbour. It loads no driver, so it outlives them all.
#ifndef RUN_SUPERVISOR_SUPERVISOR_H
#define RUN_SUPERVISOR_SUPERVISOR_H

#include "run/supervisor/earlier.h"

typedef struct {
    void *context;
    // Optional: before the work on each case.
    void (*begin)(void *context, const FoundDevice *device, const ImplInfo *impl,
                  const PlanEntry *entry);
    // The row has all but the facts of the run as a whole, and borrows from the plan and the
    // inventory. Returning false ends the run.
    bool (*row)(void *context, Row *row);
    Warn warn;
    const Earlier *earlier; // optional: rows that need not be made again
} Observer;

// It waits for its turn on each device. False where the observer or an interrupt ended it early.
bool supervisor_run(const Plan *plan, const Inventory *inventory, const Timeouts *timeouts,
                    const Observer *observer);

#endif
