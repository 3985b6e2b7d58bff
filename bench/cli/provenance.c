#include "cli/provenance.h"

#include "core/version.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static bool print_for_shell(FILE *stream, const char *argument) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,.:/@%";
    if (argument[0] && argument[strspn(argument, plain)] == '\0') {
        return fprintf(stream, " %s", argument) >= 0;
    }
    bool ok = fputs(" '", stream) != EOF;
    for (; ok && *argument; argument++) {
        ok = (*argument == '\'' ? fputs("'\\''", stream) : fputc(*argument, stream)) != EOF;
    }
    return ok && fputc('\'', stream) != EOF;
}

// Without --out and --resume: a repeat needs a new folder, and the path is nobody else's business.
static char *command_to_repeat(char *const *arguments) {
    char *command = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&command, &length);
    if (!stream) {
        return NULL;
    }
    bool ok = fputs("fp16bench", stream) != EOF;
    for (arguments++; ok && *arguments; arguments++) {
        if (strcmp(*arguments, "--out") == 0 && arguments[1]) {
            arguments++;
        } else if (strncmp(*arguments, "--out=", strlen("--out=")) != 0 &&
                   strcmp(*arguments, "--resume") != 0) {
            ok = print_for_shell(stream, *arguments);
        }
    }
    if (fclose(stream) != 0 || !ok) {
        free(command);
        return NULL;
    }
    text_flatten(command);
    return command;
}

bool provenance_take(char *const *arguments, Provenance *provenance, Error *error) {
    struct utsname system;
    struct timespec now;
    struct tm universal;
    Word day;
    *provenance = (Provenance){.command = command_to_repeat(arguments)};
    if (!provenance->command || uname(&system) != 0 || clock_gettime(CLOCK_REALTIME, &now) != 0 ||
        !gmtime_r(&now.tv_sec, &universal) ||
        !strftime(provenance->timestamp.text, sizeof(Word), "%Y-%m-%dT%H:%M:%SZ", &universal) ||
        !strftime(day.text, sizeof(Word), "%Y%m%dT%H%M%S", &universal)) {
        return fail(error, "cannot tell the time or the host: %s", strerror(errno));
    }
    text_copy(provenance->host, sizeof provenance->host, system.nodename);
    text_format(provenance->system, sizeof provenance->system, "%s %s %s", system.sysname,
                system.release, system.machine);

    uint64_t unique = random_key((uint64_t)now.tv_nsec, (uint64_t)getpid());
    for (const char *letter = system.nodename; *letter; letter++) {
        unique = random_bits(unique, (unsigned char)*letter);
    }
    text_format(provenance->run_id, sizeof provenance->run_id, "%s-%012" PRIx64, day.text,
                unique >> 16);
    return true;
}

void provenance_free(Provenance *provenance) {
    free(provenance->command);
    provenance->command = NULL;
}

bool provenance_continue(Provenance *provenance, const char *run_id, const char *timestamp,
                         const char *command, Error *error) {
    text_copy(provenance->run_id, sizeof provenance->run_id, run_id);
    text_copy(provenance->timestamp.text, sizeof provenance->timestamp.text, timestamp);
    free(provenance->command);
    provenance->command = text_duplicate(command, error);
    return provenance->command != NULL;
}

void provenance_stamp(const Provenance *provenance, Row *row) {
    row->run_id = provenance->run_id;
    row->timestamp = provenance->timestamp.text;
    row->host = provenance->host;
    row->system = provenance->system;
    row->version = version_text();
    row->command = provenance->command;
}
