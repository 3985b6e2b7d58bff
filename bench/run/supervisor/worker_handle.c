#include "run/supervisor/worker_handle.h"

#include "run/supervisor/progress.h"
#include "run/supervisor/turn.h"

static void tick(void) {
    turn_show_life();
    progress_draw();
}

WorkerHandle worker_handle(const FoundDevice *device, size_t implementation) {
    return (WorkerHandle){
        .child = {.timeout_s = device->timeouts.phase_s, .tick = tick},
        .target = {device->backend_index, implementation, device->info, device->threads}};
}

bool worker_open(WorkerHandle *worker, Error *error) {
    Error *failure = &worker->open_failure;
    const Request request = {.kind = REQUEST_OPEN, .target = worker->target};
    if (failure->status == STATUS_OK && worker->child.pid == 0 &&
        child_send(&worker->child, &request, sizeof request, -1, failure)) {
        (void)child_await(&worker->child, &worker->session, sizeof worker->session, failure);
    }
    *error = *failure;
    return failure->status == STATUS_OK;
}

bool worker_ask(WorkerHandle *worker, const Request *request, void *reply, size_t size,
                Error *error) {
    const bool needs_store =
        request->kind == REQUEST_MEASURE && problem_has_stored(&request->task.problem);
    const int store = needs_store ? store_descriptor() : -1;
    return worker_open(worker, error) &&
           child_send(&worker->child, request, sizeof *request, store, error) &&
           child_await(&worker->child, reply, size, error);
}
