#include "results/migration.h"

#include "core/device_name.h"
#include "results/command_words.h"
#include "support/text.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

// As version 0.2.0 worded them. The first that fits the row's status and reason counts.
static const struct {
    ReasonCode code;
    const char *pattern;
} old_reasons[] = {
    {REASON_WIDER_INTERVAL, "*the interval is wider*"},
    {REASON_OTHER_ARITHMETIC, "*kernel for this shape is not*"},
    {REASON_NO_PRECISION, "*@(has no|no standard way to use) tensor cores*"},
    {REASON_NO_PRECISION, "*no half arithmetic*"},
    {REASON_NO_PRECISION, "*has no @(routine with fp16 results|QR in half)*"},
    {REASON_NO_PRECISION, "@(oneDNN cannot be made to sum|what MKL's hgemm sums) in *"},
    {REASON_NO_PRECISION, "CLBlast @(sums halves in half|refuses half)*"},
    {REASON_NO_WORKLOAD, "* has no @(gemm|conv|qr)"},
    {REASON_TOO_SLOW, "*raise --max-case-time*"},
    {REASON_THREADS, "*cannot be set to --threads*"},
    {REASON_WATCHDOG, "*drives a display*"},
    {REASON_KILLED, "*died of signal @(1|2|9|15) *"},
    {REASON_BUFFER_LIMIT, "?(it needs )a buffer of *"},
    {REASON_TOO_LARGE, "it needs *"},
    {REASON_INPUT_OVERFLOW, "an input @(is|reaches) *"},
    {REASON_RESULT_OVERFLOW, "the true result reaches *"},
    {REASON_NONFINITE, "values leave * are Inf or NaN*"},
};

static ReasonCode reason_code_of(const Result *result) {
    const Error *outcome = &result->outcome;
    for (size_t i = 0; i < COUNT_OF(old_reasons); i++) {
        if (reason_codes[old_reasons[i].code].status == outcome->status &&
            fnmatch(old_reasons[i].pattern, outcome->message, FNM_EXTMATCH) == 0) {
            return old_reasons[i].code;
        }
    }
    const bool lacks_error = outcome->status == STATUS_OK && isnan(result->accuracy.error);
    return lacks_error ? REASON_NO_ERROR : REASON_GENERAL;
}

// It is known once the algorithm is. A measured one may have no name, but then has an arithmetic.
static Exactness exactness_of(const Row *row) {
    const char *algorithm = row->result.algorithm;
    if (strcasestr(algorithm, "winograd") || strcasestr(algorithm, "fft")) {
        return EXACTNESS_INEXACT;
    }
    const bool planned =
        row->source == SOURCE_MEASURED && row->result.arithmetic != ARITHMETIC_NONE;
    return *algorithm || planned ? EXACTNESS_EXACT : EXACTNESS_UNKNOWN;
}

// The last --shard counts. --like names a path, which does not tell the baseline's run_id.
static void read_command(Row *row) {
    if (!strcasestr(row->command, "-shard") && !strcasestr(row->command, "-like")) {
        return; // parsing a long command for every row would be slow
    }
    const bool has_shard = row->shard.count > 0;
    CommandArgument argument;
    Error unused;
    for (const char *rest = row->command; command_next(&rest, &argument);) {
        if (!has_shard && strcmp(argument.option, "shard") == 0) {
            (void)shard_parse(argument.value, &row->shard, &unused); // or else it stays the whole
        } else if (row->is_migrated && !*row->baseline && strcmp(argument.option, "like") == 0) {
            row->baseline = "unknown";
        }
    }
}

static bool is_of_opencl(const Row *row) {
    return strcmp(row->backend, "opencl") == 0;
}

// An OpenCL device's name held whatever versions its driver put there.
static void move_versions(Row *row, Arena *texts) {
    char device[256];
    char driver[512];
    text_copy(device, sizeof device, row->device);
    text_copy(driver, sizeof driver, row->driver);
    device_name_move_versions(device, driver, sizeof driver);
    if (strcmp(device, row->device) != 0) {
        row->device = arena_text(texts, "%s", device);
        row->driver = arena_text(texts, "%s", driver);
    }
}

void migrate_row(Row *row, FilledCells filled, Arena *texts) {
    // Every later row has an `inexact` or a reason with its code. The header would not tell, as a
    // data frame may hold old rows and new ones.
    Result *result = &row->result;
    const bool has_reason = result->outcome.status != STATUS_OK || *result->outcome.message;
    if (result->exactness == EXACTNESS_UNKNOWN) {
        row->is_migrated = !(has_reason && filled.reason_code);
        result->exactness = exactness_of(row);
    }
    if (row->is_migrated || (filled.shard && row->shard.count == 0)) {
        read_command(row);
    }
    if (!row->is_migrated) {
        return;
    }
    result->outcome.code = reason_code_of(result);
    const char *notes = row->device_notes; // "Tesla V100 SXM2: 80 SMs at 1530 MHz"
    const char *colon = strrchr(notes, ':');
    if (row->source == SOURCE_MODELLED && !*row->device_name && colon) {
        row->device_name = arena_text(texts, "%.*s", (int)(colon - notes), notes);
    }
    if (is_of_opencl(row)) {
        move_versions(row, texts);
    }
}

static bool in_same_place(const Row *a, const Row *b) {
    return strcmp(a->host, b->host) == 0 && strcmp(a->device_id, b->device_id) == 0;
}

static void add_chip(Row *row, const Row *const *named, size_t count) {
    const bool has_number = strpbrk(row->device, "0123456789") != NULL;
    for (size_t i = 0; i < count; i++) {
        if (device_name_adds_chip(named[i]->device, row->device) &&
            (has_number || in_same_place(named[i], row))) {
            row->device = named[i]->device;
            return;
        }
    }
}

bool migrate_device_names(RowList *list, Error *error) {
    // The first row of each device whose name may end in a chip.
    const Row **named = allocate(list->count, sizeof(Row *), error);
    size_t count = 0;
    if (!named) {
        return false;
    }
    for (const Row *row = list->rows; row < list->rows + list->count; row++) {
        bool is_new = is_of_opencl(row) && strchr(row->device, '(');
        for (size_t i = count; is_new && i-- > 0;) {
            is_new = strcmp(named[i]->device, row->device) != 0 || !in_same_place(named[i], row);
        }
        if (is_new) {
            named[count++] = row;
        }
    }
    for (Row *row = list->rows; row < list->rows + list->count; row++) {
        if (row->is_migrated && is_of_opencl(row)) {
            add_chip(row, named, count);
        }
    }
    free(named);
    return true;
}
