// The commands, and what they share.
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "options/options.h"
#include "support/messages.h"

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

// Takes stock of the selection, and tells of broken drivers and of whatever was asked for and is
// missing. `covered` is false after the latter. For free(); NULL after a message.
Inventory *survey(const Options *options, bool *covered);

// The exit code of a command that ran rows.
Exit verdict(bool failed, bool missing);

#endif
