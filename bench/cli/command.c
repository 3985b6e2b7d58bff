#include "cli/command.h"

#include "process/interrupt.h"
#include "run/supervisor/turn.h"

const Command commands[] = {
    {"run", "measure, then write a CSV and a report (the default)", IN_RUN, command_run},
    {"predict", "model the same cases on GPUs that are not here", IN_PREDICT, command_predict},
    {"convert", "write an ONNX network in mixed precision, checked on your samples", IN_CONVERT,
     command_convert},
    {"report", "write one report from the CSV files or run folders that follow", IN_REPORT,
     command_report},
    {"compare", "exit 1 if the run NEW is a regression from the runs OLD: compare OLD NEW",
     IN_COMPARE, command_compare},
    {"selftest", "check that every kernel is right on this machine", IN_SELFTEST, command_selftest},
    {"devices", "list the devices, and what each can do", IN_DEVICES, command_devices},
    {"suites", "list the built-in suites", IN_SUITES, command_suites},
};

const size_t command_count = COUNT_OF(commands);

_Static_assert(COUNT_OF(commands) <= MOST_COMMANDS, "callers list their names");

Exit command_exit_code(bool failed, bool missing) {
    if (interrupt_signal()) {
        return (Exit)(EXIT_SIGNAL + interrupt_signal());
    }
    if (failed) {
        return EXIT_FAILED;
    }
    return missing || turn_was_given_up() ? EXIT_MISSING : EXIT_DONE;
}
