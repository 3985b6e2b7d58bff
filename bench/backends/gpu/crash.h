// Remembers the builds that took their process with them, so that each does so only once.
//
// A worker leaves a marker in the cache while it compiles. Only the supervisor knows how the worker
// ended, so it alone turns a marker into a record: an interrupt or a timeout blames no kernel.
#ifndef BACKENDS_GPU_CRASH_H
#define BACKENDS_GPU_CRASH_H

#include "support/error.h"

#include <signal.h>
#include <stdint.h>

// `build` is a hash of the device, its driver and the source. Fails if that has crashed before.
bool crash_begin_build(uint64_t build, Error *error);
void crash_end_build(void);

// For the supervisor, after each worker's end.
void crash_settle(pid_t worker, const siginfo_t *end);

#endif
