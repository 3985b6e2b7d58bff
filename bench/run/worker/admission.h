// Whether a job fits in memory, and how long it would take: both found out without running it.
#ifndef RUN_WORKER_ADMISSION_H
#define RUN_WORKER_ADMISSION_H

#include "run/worker/trial.h"

// What jobs may allocate on the device, once the checks have had their share of the host.
size_t admission_free_bytes(Device *device, const Problem *problem);

// Fails with STATUS_OUT_OF_MEMORY.
bool admission_fits(const Job *job, size_t free_bytes, Error *error);

// Estimates one call's time from smaller versions of the shape. Fails with STATUS_SKIPPED where
// the whole measurement would pass the task's limit.
bool admission_probe(DeviceSession *session, const Task *task, Precision precision, double *call_s,
                     Error *error);

#endif
