#include "network/accuracy/runtime_job.h"

#include "process/child.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void pulse(void) {
    const Reply reply = {.kind = REPLY_PHASE, .phase = {.step = STEP_INFERRING}};
    if (!packet_send(WORKER_SOCKET, &reply, sizeof reply)) {
        _exit(EXIT_FAILURE);
    }
}

static void serve(void *context) {
    const RuntimeJob *runtime_job = context;
    const char *runtime = NULL;
    Request request;
    Reply end = {.kind = REPLY_END};
    if (request_receive(WORKER_SOCKET, &request) && runtime_open(&runtime, &end.outcome) &&
        runtime_job->work(&runtime_job->inference, runtime, runtime_job->context, &end.outcome)) {
        end.outcome.status = STATUS_OK;
    }
    (void)packet_send(WORKER_SOCKET, &end, sizeof end);
}

static void ignore(void *context, const Reply *reply) {
    (void)context;
    (void)reply;
}

bool runtime_job_run(RuntimeJob runtime_job, double timeout_s, Error *error) {
    const Timeouts timeouts = {.timeout_s = timeout_s};
    Child child = {.timeouts = &timeouts, .serve = serve, .serve_context = &runtime_job};
    runtime_job.inference.pulse = pulse;
    // Any request will do: this worker has one job.
    const bool done = child_ask(&child, &(Request){.kind = REQUEST_LIST}, ignore, NULL, error);
    child_stop(&child);
    return done;
}

void *shared_allocate(size_t bytes, Error *error) {
    void *memory = mmap(NULL, max_size(1, bytes), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        error_set(error, STATUS_OUT_OF_MEMORY, "cannot share %s with a worker: %s",
                  text_bytes((double)bytes).text, strerror(errno));
        return NULL;
    }
    return memory;
}

void shared_free(void *memory, size_t bytes) {
    (void)munmap(memory, max_size(1, bytes));
}
