// How far a run has come: a bar with the time left on a terminal, and plain lines in a log.
#ifndef RUN_SUPERVISOR_PROGRESS_H
#define RUN_SUPERVISOR_PROGRESS_H

#include "run/plan.h"
#include "run/supervisor/device.h"

void progress_show(void); // until then, nothing is printed

// A step is one case on one implementation. All are expected before the first begins.
void progress_expect(const FoundImpl *impl, const PlanEntry *entry);
void progress_begin(const FoundDevice *device, const FoundImpl *impl, const PlanEntry *entry);
void progress_draw(void);

void progress_erase(void); // call it before printing anything else
void progress_warn(const FoundDevice *device, const Error *warning);

#endif
