// The supervisor's end of a worker that has one implementation open on one device.
#ifndef RUN_SUPERVISOR_WORKER_HANDLE_H
#define RUN_SUPERVISOR_WORKER_HANDLE_H

#include "process/child.h"
#include "run/supervisor/device.h"

typedef struct {
    Child child; // for child_stop
    SessionTarget target;
    SessionInfo session;
    Error open_failure; // once opening has failed, it is not tried again
} WorkerHandle;

WorkerHandle worker_handle(const FoundDevice *device, size_t implementation); // starts nothing

// Both start a new worker if none is running, and fail as child_await does.
bool worker_open(WorkerHandle *worker, Error *error);
bool worker_ask(WorkerHandle *worker, const Request *request, void *reply, size_t size,
                Error *error);

#endif
