// What a command tells its user: lines on the two streams, and its exit code.
#ifndef SUPPORT_MESSAGES_H
#define SUPPORT_MESSAGES_H

#include "support/error.h"

typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,  // a row failed, or output could not be written
    EXIT_USAGE = 2,   // a bad option or input
    EXIT_MISSING = 3, // something asked for is missing, or nothing could be measured
    EXIT_SIGNAL = 128 // plus its number
} Exit;

// One line on standard error.
void say(const char *format, ...) PRINTF_LIKE(1);
void complain(const Error *error);

// Prints to standard output. A failure is remembered by the stream, and main reports it.
void print(const char *format, ...) PRINTF_LIKE(1);

#endif
