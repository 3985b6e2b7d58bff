// Runs a plan on every device and implementation of an inventory, one worker at a time: an idle
// library's threads spin, and would slow a neighbour. It loads no driver, so it outlives them all.
#ifndef RUN_SUPERVISOR_SUPERVISOR_H
#define RUN_SUPERVISOR_SUPERVISOR_H

#include "run/supervisor/resumed.h"

typedef struct {
    const Plan *plan;
    // The row has all but the facts of the run as a whole, and borrows from the plan and the
    // inventory. Returning false ends the run.
    bool (*take_row)(void *context, Row *row);
    void *context;
    ResumedRows resumed;
    double retakes_s; // spent so far
} Supervisor;

// It waits for its turn on each device. False where `take_row` or an interrupt ended it early.
bool supervisor_run(Supervisor *supervisor, const Inventory *inventory);

// The same for one installed implementation, in a turn that the caller has taken.
bool supervisor_run_impl(Supervisor *supervisor, const FoundDevice *device, const FoundImpl *impl,
                         Peaks peaks);

#endif
