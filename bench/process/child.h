// The supervisor's hold on a worker: start it, ask it, give it deadlines, and explain its death.
#ifndef PROCESS_CHILD_H
#define PROCESS_CHILD_H

#include "run/protocol.h"

#include <sys/types.h>

typedef struct {
    double timeout_s;            // for each phase; 0: it follows the work that the phase has
    void (*tick)(void *context); // optional; called a few times a second while waiting
    void *context;
    double wait_s; // for a run that holds a device and shows no life; 0: the default
} Timeouts;

typedef struct {
    const Timeouts *timeouts;
    pid_t pid; // 0: not running
    int socket;
    Phase phase; // the last that it announced
    // Optional: answers in a copy of this process, for work on what only this process has read.
    void (*serve)(void *context);
    void *serve_context;
} Child;

typedef void (*ReplyHandler)(void *context, const Reply *reply);

// Starts the worker if need be, and hands on every reply but phases and the end. Fails with the
// worker's own error, STATUS_CRASHED or STATUS_TIMEOUT, or at an interrupt; it is then stopped.
bool child_ask(Child *child, const Request *request, ReplyHandler handle, void *context,
               Error *error);

void child_stop(Child *child);

#endif
