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

// The arguments have been parsed, so it is known.
static const Option *option_of(const char *argument, Place place) {
    char name[64];
    Error unused;
    const char *start = argument + strspn(argument, "-");
    text_format(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    return start > argument ? option_find(name, place, &unused) : NULL;
}

// With its proper name. Leaves `arguments` at the last one that it took.
static bool print_argument(FILE *stream, char *const **arguments, Place place) {
    const char *typed = **arguments;
    const Option *option = option_of(typed, place);
    if (!option) {
        return strcmp(typed, "--") == 0 || fprintf(stream, " %s", typed) >= 0;
    }
    const char *equals = strchr(typed, '=');
    const char *value = equals ? equals + 1 : NULL;
    if (option->argument && !equals) {
        value = *++*arguments;
    }
    if (option->offset == offsetof(Options, out) || option->offset == offsetof(Options, resume)) {
        return true;
    }
    // A shell would not expand ~ after the equals sign.
    const bool joins = equals && home_length(value) == 0;
    return fprintf(stream, " --%s", option->name) >= 0 &&
           (!value ||
            (fputc(joins ? '=' : ' ', stream) != EOF && command_word_print(stream, value)));
}

// Without --out and --resume: a repeat needs a new folder, and the path is nobody else's business.
static char *command_to_repeat(const Options *options) {
    char *command = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&command, &length);
    if (!stream) {
        return NULL;
    }
    bool ok = fputs("fp16bench", stream) != EOF;
    for (char *const *argument = options->arguments + 1; ok && *argument; argument++) {
        ok = print_argument(stream, &argument, options->place);
    }
    if (fclose(stream) != 0 || !ok) {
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
                               .baseline = baseline_run_id(&cases->baseline)};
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
    row->shard = provenance->shard;
    row->baseline = provenance->baseline;
}
