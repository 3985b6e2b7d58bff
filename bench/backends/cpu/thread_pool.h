// Threads that share out numbered items. OpenMP is avoided: the vendors' libraries bring their own.
#ifndef BACKENDS_CPU_THREAD_POOL_H
#define BACKENDS_CPU_THREAD_POOL_H

#include "support/error.h"

typedef struct ThreadPool ThreadPool;

// `thread` says whose scratch memory the item may use. Which thread gets an item is left to chance.
typedef void ThreadTask(const void *context, size_t item, size_t thread);

// `threads` counts the caller. The others start when they are first needed.
ThreadPool *thread_pool_create(size_t threads, Error *error);
void thread_pool_destroy(ThreadPool *pool);

// Makes sure that the pool's first `threads` threads are running.
bool thread_pool_start(ThreadPool *pool, size_t threads, Error *error);

// Runs every item once, on at most `threads` of the running threads, and waits for them all.
void thread_pool_run(ThreadPool *pool, size_t threads, size_t items, ThreadTask *task,
                     const void *context);

#endif
