// One case, from planning to results, on an open device and implementation.
#ifndef RUN_WORKER_MEASURE_H
#define RUN_WORKER_MEASURE_H

#include "run/task.h"
#include "run/worker/trial.h"

// Gives the listener a result for each of the task's precisions. After a failure it may stop with
// some left, because memory or the driver may be damaged; a new process should take those.
// It always gives at least one.
void measure_task(DeviceSession *session, const Task *task, const Listener *listener);

#endif
