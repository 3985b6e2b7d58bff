// Work with ONNX Runtime, done in a worker so that its crash or hang is only a reason.
#ifndef NETWORK_ACCURACY_RUNTIME_JOB_H
#define NETWORK_ACCURACY_RUNTIME_JOB_H

#include "network/accuracy/walk.h"

typedef struct {
    Inference inference;
    bool (*work)(const Inference *inference, const char *runtime_version, void *context,
                 Error *error);
    void *context;
} RuntimeJob;

// The worker is a copy of this process, so it has the network and the feeds already. `timeout_s` is
// for each node; 0 gives the default. Fails with STATUS_UNSUPPORTED where there is no runtime.
bool runtime_job_run(RuntimeJob runtime_job, double timeout_s, Error *error);

// Zeroed memory in which a worker can leave what it finds. NULL on failure.
void *shared_allocate(size_t bytes, Error *error);
void shared_free(void *memory, size_t bytes);

#endif
