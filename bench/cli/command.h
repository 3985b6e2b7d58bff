// The commands, and what they share.
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "options/options.h"
#include "support/messages.h"

Exit command_run(const Options *options);
Exit command_predict(const Options *options);
Exit command_convert(const Options *options);
Exit command_report(const Options *options);
Exit command_compare(const Options *options);
Exit command_selftest(const Options *options);
Exit command_selftest_full(const Options *options);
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

Exit selftest_with_tiles_until(const Options *options, double seconds); // from now

// The exit code of a command that ran rows.
Exit command_exit_code(bool failed, bool missing);

#endif
