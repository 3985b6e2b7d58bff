// One case, from planning to results, on an open device and implementation.
#ifndef RUN_WORKER_MEASURE_H
#define RUN_WORKER_MEASURE_H

#include "run/worker/trial.h"

// Sends the supervisor a result for each of the task's precisions, and at least one. After a
// failure it may stop with some left, because memory or the driver may be damaged.
void measure_task(DeviceSession *session, const Task *task);

#endif
