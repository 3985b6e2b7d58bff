// Threads that share out numbered items. OpenMP is avoided: the vendors' libraries bring their own.
#ifndef BACKENDS_CPU_THREAD_POOL_H
#define BACKENDS_CPU_THREAD_POOL_H

#include "support/error.h"

typedef struct Pool Pool;

// `thread` says whose scratch memory the item may use. Which thread gets an item is left to chance.
typedef void PoolTask(const void *context, size_t item, size_t thread);

// `threads` counts the caller. The others start when they are first needed.
Pool *pool_create(size_t threads, Error *error);
void pool_destroy(Pool *pool);

// Makes sure that the pool's first `threads` threads are running.
bool pool_start(Pool *pool, size_t threads, Error *error);

// Runs every item once, on at most `threads` of the running threads, and waits for them all.
void pool_run(Pool *pool, size_t threads, size_t items, PoolTask *task, const void *context);

#endif
