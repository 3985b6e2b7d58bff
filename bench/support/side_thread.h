// A thread that naps beside the main one until it is told to end.
#ifndef SUPPORT_SIDE_THREAD_H
#define SUPPORT_SIDE_THREAD_H

#include "support/error.h"

#include <pthread.h>
#include <semaphore.h>

// Start with {0}.
typedef struct {
    bool is_running;
    pthread_t thread;
    sem_t end;
} SideThread;

bool side_thread_start(SideThread *side, void *(*work)(void *), void *argument, Error *error);

// For the thread itself. It wakes early, and returns false, when it is told to end.
bool side_thread_nap(SideThread *side, double seconds);

// Waits for its work to return. One that is not running is left alone.
void side_thread_end(SideThread *side);

#endif
