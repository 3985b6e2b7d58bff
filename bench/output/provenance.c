#include "output/provenance.h"

#include "results/command_words.h"
#include "support/home.h"
#include "support/version.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

// NULL for a word that is no option. The arguments have been parsed, so no option is unknown.
static const Option *option_of(const char *argument, Place place) {
    char name[64];
    Error unused;
    const char *start = argument + strspn(argument, "-");
    text_format(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    return start > argument ? option_find(name, place, &unused) : NULL;
}

// With the option's proper name. Returns how many arguments it took. The stream keeps a failure.
static size_t print_argument(FILE *stream, char *const *arguments, Place place) {
    const Option *option = option_of(arguments[0], place);
    if (!option) {
        if (strcmp(arguments[0], "--") != 0) {
            (void)fprintf(stream, " %s", arguments[0]);
        }
        return 1;
    }
    const char *equals = strchr(arguments[0], '=');
    const bool takes_next = option->argument && !equals;
    if (option->offset != offsetof(Options, out) && option->offset != offsetof(Options, resume)) {
        (void)fprintf(stream, " --%s", option->name);
        if (equals || takes_next) {
            const char *value = equals ? equals + 1 : arguments[1];
            // A shell would not expand ~ after the equals sign.
            (void)fputc(equals && home_length(value) == 0 ? '=' : ' ', stream);
            (void)command_word_print(stream, value);
        }
    }
    return takes_next ? 2 : 1;
}

// Without --out and --resume: a repeat needs a new folder, and the path is nobody else's business.
static char *command_to_repeat(const Options *options) {
    char *command = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&command, &length);
    if (!stream) {
        return NULL;
    }
    (void)fputs("fp16bench", stream);
    for (char *const *rest = options->arguments + 1; *rest;) {
        rest += print_argument(stream, rest, options->place);
    }
    const bool printed = !ferror(stream);
    if (fclose(stream) != 0 || !printed) {
        free(command);
        return NULL;
    }
    text_flatten(command);
    home_abbreviate(command);
    return command;
}

bool provenance_take(const Cases *cases, Provenance *provenance, Error *error) {
    const Options *options = cases->options;
    struct utsname system;
    struct timespec now;
    struct tm universal;
    Word day;
    *provenance = (Provenance){.command = command_to_repeat(options),
                               .shard = options->shard,
                               .baseline = baseline_run_id(&cases->baseline),
                               .question = cases_question(cases)};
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
    row->shard = provenance->shard;
    row->baseline = provenance->baseline;
    row->question = provenance->question;
}
