#include "results/migration.h"

#include "core/device_name.h"
#include "results/command_words.h"
#include "results/stored_names.h"
#include "support/text.h"

#include <string.h>

static ReasonCode reason_code_of(const Error *outcome) {
    static const struct {
        ReasonCode code;
        const char *words;
    } sentences[] = {
        {REASON_WIDER_INTERVAL, "the interval is wider"},
        {REASON_NO_ERROR, "the error is left empty"},
        {REASON_TOO_SLOW, "raise --max-case-time"},
        {REASON_THREADS, "cannot be set to --threads"},
        {REASON_WATCHDOG, "drives a display"},
        {REASON_OTHER_ARITHMETIC, "kernel for this shape is not"},
        {REASON_KILLED, "died of signal 9 "},
        {REASON_KILLED, "died of signal 15 "},
    };
    for (size_t i = 0; i < COUNT_OF(sentences); i++) {
        if (reason_codes[sentences[i].code].status == outcome->status &&
            strstr(outcome->message, sentences[i].words)) {
            return sentences[i].code;
        }
    }
    return REASON_GENERAL;
}

// A spreadsheet turns a shard into a date, so this serves later files too.
static void migrate_command(Row *row) {
    CommandArgument argument;
    Error unused;
    const bool has_shard = row->shard.count > 0;
    for (const char *rest = row->command; command_next(&rest, &argument);) {
        if (!has_shard && strcmp(argument.option, "shard") == 0) {
            (void)shard_parse(argument.value, &row->shard, &unused); // or else it stays the whole
        } else if (!*row->baseline && strcmp(argument.option, "like") == 0) {
            row->baseline = "unknown";
        }
    }
}

void migrate_row(Row *row, MigratedTexts *texts) {
    Result *result = &row->result;
    if (result->outcome.code == REASON_GENERAL) {
        result->outcome.code = reason_code_of(&result->outcome);
    }
    if (result->exactness == EXACTNESS_UNKNOWN && *result->algorithm) {
        const bool transforms =
            strcasestr(result->algorithm, "winograd") || strcasestr(result->algorithm, "fft");
        result->exactness = transforms ? EXACTNESS_INEXACT : EXACTNESS_EXACT;
    }
    if (strcasestr(row->command, "-shard") || strcasestr(row->command, "-like")) {
        migrate_command(row);
    }
    const char *colon = strrchr(row->device_notes, ':');
    if (row->source == SOURCE_MODELLED && !*row->device_name && colon) {
        text_format(texts->device_name, sizeof texts->device_name, "%.*s",
                    (int)(colon - row->device_notes), row->device_notes);
        row->device_name = texts->device_name;
    }
    // An OpenCL device's name held whatever versions its driver put there.
    if (row_is_of_opencl(row)) {
        text_copy(texts->device, sizeof texts->device, row->device);
        text_copy(texts->driver, sizeof texts->driver, row->driver);
        device_name_move_versions(texts->device, texts->driver, sizeof texts->driver);
        row->device = texts->device;
        row->driver = texts->driver;
    }
}
