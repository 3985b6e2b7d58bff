#include "network/accuracy/runtime_job.h"

#include "process/child.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void pulse(void) {
    parent_send_phase((Phase){"running the network", .category = TIME_NETWORK});
}

static bool serve(void *context, Error *error) {
    const RuntimeJob *runtime_job = context;
    const char *runtime = NULL;
    return runtime_open(&runtime, error) &&
           runtime_job->work(&runtime_job->inference, runtime, runtime_job->context, error);
}

bool runtime_job_run(RuntimeJob runtime_job, double timeout_s, Error *error) {
    runtime_job.inference.pulse = pulse;
    return child_call(serve, &runtime_job, timeout_s, error);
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
