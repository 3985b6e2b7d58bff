// Threads that someone lends for a pass over many values.
#ifndef SUPPORT_PARALLEL_FOR_H
#define SUPPORT_PARALLEL_FOR_H

#include <stddef.h>

typedef void ParallelTask(const void *context, size_t item, size_t thread);

// All zero: the caller works alone.
typedef struct {
    void (*run)(void *state, size_t items, ParallelTask *task, const void *context);
    void *state;
} ParallelFor;

// Runs every item once, in any order, and waits for them all.
static inline void parallel_for(ParallelFor parallel, size_t items, ParallelTask *task,
                                const void *context) {
    if (parallel.run) {
        parallel.run(parallel.state, items, task, context);
        return;
    }
    for (size_t item = 0; item < items; item++) {
        task(context, item, 0);
    }
}

#endif
