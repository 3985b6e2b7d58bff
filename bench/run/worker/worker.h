// The process that loads a driver and a library. It is expendable.
#ifndef RUN_WORKER_WORKER_H
#define RUN_WORKER_WORKER_H

#include <stdbool.h>

// Answers requests until the supervisor hangs up. False where no supervisor started this process.
bool worker_serve(char *const *arguments); // those of main

#endif
