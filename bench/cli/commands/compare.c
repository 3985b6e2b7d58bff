// fp16bench compare OLD NEW: the regression gate.
#include "cli/command.h"
#include "reports/folder/ownership.h"
#include "reports/gate/outputs.h"
#include "reports/publish/publish.h"
#include "results/results_reader.h"
#include "support/folder.h"

#include <stdlib.h>
#include <string.h>

// One list of rows: the first `old` are the baseline's.
typedef struct {
    const char *old_name, *new_name;
    RowList *rows;
    size_t old;
} ComparedRuns;

static Source source_of(const Row *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (rows[i].source == SOURCE_MEASURED) {
            return SOURCE_MEASURED;
        }
    }
    return SOURCE_MODELLED;
}

// A file that has lost its run_id column is known by the time of its run.
static const char *run_name(const Row *row) {
    return *row->run_id ? row->run_id : row->timestamp;
}

// Beside measurements, the modelled cards of a suite are no part of the gate, unless they failed.
// NEW may lie in the folder of all runs, but must not vouch for itself.
static bool keep_comparable_rows(ComparedRuns *runs, Error *error) {
    Row *rows = runs->rows->rows;
    const size_t count = runs->rows->count;
    const size_t old = runs->old;
    const Source source = source_of(rows, old);
    const Source new_source = source_of(rows + old, count - old);
    if (source != new_source && count > old) {
        return fail(error, "%.200s is %s and %.200s is %s; one cannot gate the other",
                    runs->old_name, source_names[source], runs->new_name, source_names[new_source]);
    }
    const char **new_runs = allocate(count - old, sizeof *new_runs, error);
    if (!new_runs) {
        return false;
    }
    for (size_t i = old; i < count; i++) {
        new_runs[i - old] = run_name(&rows[i]);
    }
    qsort(new_runs, count - old, sizeof *new_runs, order_strings);
    bool holds_new = false;
    runs->rows->count = runs->old = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = run_name(&rows[i]);
        const bool is_repeat =
            i < old && *name && bsearch(&name, new_runs, count - old, sizeof name, order_strings);
        const bool is_new_failure = i >= old && status_is_failure(rows[i].result.outcome.status);
        holds_new |= is_repeat && rows[i].source == source;
        if ((rows[i].source == source && !is_repeat) || is_new_failure) {
            rows[runs->rows->count++] = rows[i];
            runs->old += i < old;
        }
    }
    free(new_runs);
    if (runs->old == 0 || strcmp(runs->old_name, runs->new_name) == 0) {
        return fail(error, "%.200s and %.200s are the same run, which cannot gate itself",
                    runs->old_name, runs->new_name);
    }
    if (holds_new) {
        say("fp16bench: %s holds the new run too; that is left out of the baseline",
            runs->old_name);
    }
    return true;
}

// The wrong way round, a slowdown would pass as a speedup.
static void tell_if_swapped(const ComparedRuns *runs) {
    const RowList *list = runs->rows;
    const char *earliest_old = list->rows[0].timestamp;
    bool is_older = list->count > runs->old;
    for (size_t i = 0; i < list->count; i++) {
        const char *time = list->rows[i].timestamp;
        if (i < runs->old) {
            earliest_old = strcmp(time, earliest_old) < 0 ? time : earliest_old;
        } else {
            is_older &= *time && strcmp(time, earliest_old) < 0;
        }
    }
    if (is_older) {
        say("fp16bench: %s is judged as the new run, though it is older than the baseline %s",
            runs->new_name, runs->old_name);
    }
}

static bool read_runs(const Options *options, ResultsReader *reader, ComparedRuns *runs,
                      Error *error) {
    if (options->out && !ownership_check_folder(options->out, FILES_COMPARISON, error)) {
        return false;
    }
    if (options->listed_count != 2) {
        return fail(error,
                    "compare takes OLD and NEW, each a results.csv or a folder of runs, and was "
                    "given %zu",
                    options->listed_count);
    }
    *runs = (ComparedRuns){options->listed[0].text, options->listed[1].text, &reader->rows, 0};
    if (!results_read(reader, runs->old_name, error)) {
        return false;
    }
    runs->old = reader->rows.count;
    if (runs->old == 0) {
        return fail(error, "the runs in %.400s have no rows", runs->old_name);
    }
    return results_read(reader, runs->new_name, error) && keep_comparable_rows(runs, error);
}

static bool pass_gate(const Options *options, const ComparedRuns *runs) {
    const double threshold = options->threshold > 0 ? options->threshold : DEFAULT_THRESHOLD;
    Arena arena = {0};
    Error error;
    // A job's log is as public as its summary.
    const Row *rows = publish_rows(&arena, runs->rows->rows, runs->rows->count);
    const Gate gate = rows ? gate_judge(&arena, rows, runs->old, runs->rows->count, threshold)
                           : (Gate){.judged = 0};
    bool ok = arena_check(&arena, &error);
    if (ok) {
        gate_write_table(stdout, &arena, &gate);
    }
    ok = ok && arena_check(&arena, &error) &&
         (!options->out || (folder_make(options->out, &error) &&
                            gate_write_files(options->out, &arena, &gate, &error)));
    if (!ok) {
        complain(&error);
    }
    arena_free(&arena);
    return ok && gate_passes(&gate);
}

Exit command_compare(const Options *options) {
    ResultsReader reader = {.warn = complain};
    ComparedRuns runs;
    Error error;
    Exit exit = EXIT_USAGE;
    if (read_runs(options, &reader, &runs, &error)) {
        tell_if_swapped(&runs);
        exit = pass_gate(options, &runs) ? EXIT_DONE : EXIT_FAILED;
    } else {
        complain(&error);
    }
    results_reader_free(&reader);
    return exit;
}
