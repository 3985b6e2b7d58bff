#include "backends/cpu/isa.h"
#include "cli/command.h"
#include "cli/help.h"
#include "input/hashed_file.h"
#include "run/worker/worker.h"
#include "support/parse.h"
#include "support/version.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Workers inherit the choice through the environment, where a user may also have put it.
static bool pass_on_isa(Options *options, Error *error) {
    const char *inherited = getenv(CPU_ISA_VARIABLE);
    if (!options->isa && inherited && inherited[0] &&
        !value_parse(VALUE_ISA, CPU_ISA_VARIABLE, inherited, &options->isa, error)) {
        return fail(error, CPU_ISA_VARIABLE ": %s", error->message);
    }
    if (options->isa && setenv(CPU_ISA_VARIABLE, options->isa, 1) != 0) {
        return fail(error, "cannot set " CPU_ISA_VARIABLE ": %s", strerror(errno));
    }
    return true;
}

static bool parse(char *const *arguments, const Command **command, Options *options, Error *error) {
    const char *names[MOST_COMMANDS];
    size_t index = 0;
    for (size_t i = 0; i < command_count; i++) {
        names[i] = commands[i].name;
    }
    if (*arguments && strcmp(*arguments, "help") == 0) {
        options->help = true;
        arguments++;
    }
    if (*arguments && **arguments != '-' &&
        !text_choose(*arguments++, "command", names, command_count, &index, error)) {
        return false;
    }
    *command = &commands[index];
    if (!options_parse(arguments, (*command)->place, options, error)) {
        return false;
    }
    if (options->json && (options->dry_run || options->list)) {
        return fail(error, "--json prints a run's conclusions, and --%s runs nothing",
                    options->list ? "list" : "dry-run");
    }
    return pass_on_isa(options, error);
}

static Exit print_digest(void) {
    MappedFile program;
    Error error;
    if (!file_map("/proc/self/exe", UINT64_MAX, &program, &error)) {
        complain(&error);
        return EXIT_FAILED;
    }
    print("%s\n", hashed_name("fp16bench", program.bytes, program.size).text);
    file_unmap(&program);
    return EXIT_DONE;
}

static Exit perform(char *const *arguments) {
    Options options = {.arguments = arguments};
    const Command *command = NULL;
    Error error;
    Exit exit = EXIT_DONE;
    if (!parse(arguments + 1, &command, &options, &error)) {
        complain(&error);
        exit = EXIT_USAGE;
    } else if (options.help) {
        help_print(command);
    } else if (options.man) {
        help_print_man_page();
    } else if (options.completion) {
        exit = completion_print() ? EXIT_DONE : EXIT_FAILED;
    } else if (options.version) {
        print("fp16bench %s\n", version_text());
    } else if (options.digest && !options.dry_run) {
        exit = print_digest();
    } else {
        exit = command->perform(&options);
    }
    free(options.listed);
    // Input that could not be read for want of room is not bad input.
    return exit == EXIT_USAGE && error_host_ran_short() ? EXIT_FAILED : exit;
}

// A scheduler may start us with a standard stream closed, whose number results.csv would then get,
// or with children's exits ignored. A file size limit should fail a write, not end the process.
static bool reset_inherited_state(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream) {
            return false;
        }
    }
    return signal(SIGXFSZ, SIG_IGN) != SIG_ERR && signal(SIGCHLD, SIG_DFL) != SIG_ERR;
}

int main(int count, char **arguments) {
    if (worker_serve(arguments)) {
        return EXIT_DONE;
    }
    if (count < 1 || !reset_inherited_state()) {
        return EXIT_FAILED;
    }
    const Exit exit = perform(arguments);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        say("fp16bench: cannot write to standard output");
        return exit == EXIT_DONE || exit == EXIT_MISSING ? EXIT_FAILED : (int)exit;
    }
    return (int)exit;
}
