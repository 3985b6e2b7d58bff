// Ctrl-C, SIGTERM and SIGHUP end a run between two rows, never inside one. What cannot stop
// by itself within a few seconds, such as a long emulation or a report, is cut short.
#ifndef PROCESS_INTERRUPT_H
#define PROCESS_INTERRUPT_H

#include "support/error.h"

bool interrupt_watch(Error *error);

int interrupt_signal(void); // 0 until one has come

// Sleeps until one comes, or for that long. True where one has.
bool interrupt_await(double seconds);

#endif
