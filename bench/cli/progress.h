// How far a run has come: a bar with the time left on a terminal, and plain lines in a log.
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "run/supervisor/earlier.h"

typedef struct {
    bool terminal;
    size_t step, steps;
    double effort_done, effort_begun, effort_total;
    double start_s, step_start_s, drawn_s;
    char activity[512];
} Progress;

void progress_start(Progress *progress, const Plan *plan, const Inventory *inventory,
                    const Earlier *earlier);
void progress_begin(Progress *progress, const FoundDevice *device, const ImplInfo *impl,
                    const PlanEntry *entry);
void progress_draw(Progress *progress);

// Call it before printing anything else.
void progress_erase(const Progress *progress);

#endif
