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
} Sides;

// Returns how many of the baseline's rows are left.
static size_t keep_rows(Sides *sides,
                        bool (*keeps)(const Row *row, bool is_old, const void *context),
                        const void *context) {
    RowList *list = sides->rows;
    const size_t count = list->count;
    const size_t old = sides->old;
    list->count = sides->old = 0;
    for (size_t i = 0; i < count; i++) {
        if (keeps(&list->rows[i], i < old, context)) {
            list->rows[list->count++] = list->rows[i];
            sides->old += i < old;
        }
    }
    return sides->old;
}

static Source source_of(const Row *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (rows[i].source == SOURCE_MEASURED) {
            return SOURCE_MEASURED;
        }
    }
    return SOURCE_MODELLED;
}

static bool has_source(const Row *row, bool is_old, const void *source) {
    return row->source == *(const Source *)source ||
           (!is_old && status_is_failure(row->result.outcome.status));
}

// Beside measurements, the modelled cards of a suite are no part of the gate.
static bool keep_one_source(Sides *sides, Error *error) {
    const RowList *list = sides->rows;
    const Source old = source_of(list->rows, sides->old);
    const Source new = source_of(list->rows + sides->old, list->count - sides->old);
    if (old != new && list->count > sides->old) {
        return fail(error, "%.200s is %s and %.200s is %s; one cannot gate the other",
                    sides->old_name, source_names[old], sides->new_name, source_names[new]);
    }
    keep_rows(sides, has_source, &old);
    return true;
}

typedef struct {
    const char **names; // sorted
    size_t count;
} Runs;

// A file that has lost its run_id column is known by the time of its run.
static const char *run_name(const Row *row) {
    return *row->run_id ? row->run_id : row->timestamp;
}

static bool is_not_in_both(const Row *row, bool is_old, const void *new_runs) {
    const Runs *runs = new_runs;
    const char *name = run_name(row);
    return !is_old || !*name ||
           !bsearch(&name, runs->names, runs->count, sizeof *runs->names, order_strings);
}

// NEW may lie in the folder of all nights, but must not vouch for itself.
static bool part_runs(Sides *sides, Error *error) {
    const size_t old = sides->old;
    const size_t count = sides->rows->count - old;
    const Runs runs = {allocate(count + 1, sizeof *runs.names, error), count};
    if (!runs.names) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        runs.names[i] = run_name(&sides->rows->rows[old + i]);
    }
    qsort(runs.names, count, sizeof *runs.names, order_strings);
    const size_t left = keep_rows(sides, is_not_in_both, &runs);
    free(runs.names);
    if (left == 0 || strcmp(sides->old_name, sides->new_name) == 0) {
        return fail(error, "%.200s and %.200s are the same run, which cannot gate itself",
                    sides->old_name, sides->new_name);
    }
    if (left < old) {
        say("fp16bench: %s holds the new run too; that is left out of the baseline",
            sides->old_name);
    }
    return true;
}

// The wrong way round, a slowdown would pass as a speedup.
static void tell_if_swapped(const Sides *sides) {
    const RowList *list = sides->rows;
    const char *earliest_old = list->rows[0].timestamp;
    bool is_older = list->count > sides->old;
    for (size_t i = 0; i < list->count; i++) {
        const char *time = list->rows[i].timestamp;
        if (i < sides->old) {
            earliest_old = strcmp(time, earliest_old) < 0 ? time : earliest_old;
        } else {
            is_older &= *time && strcmp(time, earliest_old) < 0;
        }
    }
    if (is_older) {
        say("fp16bench: %s is judged as the new run, though it is older than the baseline %s",
            sides->new_name, sides->old_name);
    }
}

static bool read_sides(const Options *options, ResultsReader *reader, Sides *sides, Error *error) {
    if (options->out && !ownership_check_folder(options->out, FILES_COMPARISON, error)) {
        return false;
    }
    if (options->what_count != 2) {
        return fail(error,
                    "compare takes OLD and NEW, each a results.csv or a folder of runs, and was "
                    "given %zu",
                    options->what_count);
    }
    *sides = (Sides){options->whats[0].text, options->whats[1].text, &reader->rows, 0};
    if (!results_read(reader, sides->old_name, error)) {
        return false;
    }
    sides->old = reader->rows.count;
    return (sides->old > 0 || fail(error, "the runs in %.400s have no rows", sides->old_name)) &&
           results_read(reader, sides->new_name, error) && keep_one_source(sides, error) &&
           part_runs(sides, error);
}

static bool pass_gate(const Options *options, const Sides *sides) {
    const double threshold = options->threshold > 0 ? options->threshold : DEFAULT_THRESHOLD;
    Arena arena = {0};
    Error error;
    // A job's log is as public as its summary.
    const Row *rows = publish_rows(&arena, sides->rows->rows, sides->rows->count);
    const Gate gate = rows ? gate_judge(&arena, rows, sides->old, sides->rows->count, threshold)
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
    Sides sides;
    Error error;
    Exit exit = EXIT_USAGE;
    if (read_sides(options, &reader, &sides, &error)) {
        tell_if_swapped(&sides);
        exit = pass_gate(options, &sides) ? EXIT_DONE : EXIT_FAILED;
    } else {
        complain(&error);
    }
    results_reader_free(&reader);
    return exit;
}
