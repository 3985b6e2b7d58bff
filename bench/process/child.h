// A child process for work that may crash or hang: start it, give it deadlines, explain its death.
#ifndef PROCESS_CHILD_H
#define PROCESS_CHILD_H

#include "process/channel.h"

#include <sys/types.h>

typedef struct {
    double timeout_s;   // for each phase; 0: it follows the work that the phase expects
    void (*tick)(void); // optional: called a few times a second while waiting
    pid_t pid;          // 0: not running
    int socket;
    Phase phase; // the last that it announced
} Child;

// Sends a request, and a descriptor unless that is -1. If the child is not running, it first starts
// this program anew with WORKER_ARGUMENT.
bool child_send(Child *child, const void *request, size_t size, int descriptor, Error *error);

// Waits for the answer's end, and leaves its last reply, if any, in `reply`, after a failure too.
// Fails with the child's own error, STATUS_CRASHED or STATUS_TIMEOUT, or at an interrupt. The child
// is then stopped.
bool child_await(Child *child, void *reply, size_t size, Error *error);

void child_stop(Child *child);

// Calls `work` in a copy of this process, which may announce phases. Fails as child_await does.
typedef bool ChildWork(void *context, Error *error);
bool child_call(ChildWork *work, void *context, double timeout_s, Error *error);

// Zeroed memory that such a copy can write to, for munmap(). NULL on failure.
void *child_share(size_t bytes, Error *error);

#endif
