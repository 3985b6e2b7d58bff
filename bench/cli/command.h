// The commands, and what they share: exit codes and messages.
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "options/options.h"

typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,  // a row failed, or output could not be written
    EXIT_USAGE = 2,   // a bad option or input
    EXIT_MISSING = 3, // something asked for is missing, or nothing could be measured
    EXIT_SIGNAL = 128 // plus its number
} Exit;

Exit command_run(const Options *options);
Exit command_predict(const Options *options);
Exit command_report(const Options *options);
Exit command_compare(const Options *options);
Exit command_selftest(const Options *options);
Exit command_devices(const Options *options);
Exit command_suites(const Options *options);

typedef struct {
    const char *name;
    const char *help;
    Place place;
    Exit (*perform)(const Options *options);
} Command;

enum {
    MOST_COMMANDS = 16
};

extern const Command commands[]; // the first needs no name
extern const size_t command_count;

// One line on standard error.
void say(const char *format, ...) PRINTF_LIKE(1);
void complain(const Error *error);

// Prints to standard output. A failure is remembered by the stream, and main reports it.
void print(const char *format, ...) PRINTF_LIKE(1);

// Takes stock of the selection, and tells of broken drivers and of whatever was asked for and is
// missing. `covered` is false after the latter. For free(); NULL after a message.
Inventory *survey(const Options *options, bool *covered);

// The exit code of a command that ran rows.
Exit verdict(bool failed, bool missing);

#endif
