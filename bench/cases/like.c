#include "cases/like.h"

#include "core/backend_info.h"
#include "core/shape.h"
#include "history/history.h"
#include "options/option_values.h"
#include "results/results_reader.h"
#include "support/host.h"
#include "support/messages.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A row that ran before must not be skipped for the sake of a slower precision beside it.
#define CALLS_IN_CASE_TIME 50

struct Like {
    ResultsReader reader;
    Arena arena;
    const char *path; // files of operands are looked for beside it
    Track *keys;      // those that a new run must have, by case
    size_t count;
};

static int order_cases(const Case *subject, Cache cache, const Row *row) {
    const int order = order_of(cache, row->cache);
    return order != 0 ? order : case_compare(subject, &row->subject);
}

static int by_case(const void *left, const void *right) {
    const Row *a = ((const Track *)left)->latest;
    const Row *b = ((const Track *)right)->latest;
    const int order = order_cases(&a->subject, a->cache, b);
    return order != 0 ? order : (a > b) - (a < b);
}

// Shards may know one card by several IDs. Only twins are several cards.
static void note_device(const Track *track, Selection *selection) {
    const Row *row = track->latest;
    for (size_t i = 0; i < selection->baseline_device_count; i++) {
        const BaselineDevice *former = &selection->baseline_devices[i];
        if (strcmp(former->backend, row->backend) == 0 && strcmp(former->model, row->device) == 0 &&
            (!track->is_twin || strcmp(former->id, row->device_id) == 0)) {
            return;
        }
    }
    if (selection->devices.count == 0 && selection->baseline_device_count < MOST_FOUND_DEVICES) {
        selection->baseline_devices[selection->baseline_device_count++] =
            (BaselineDevice){row->backend, row->device, row->device_id};
    }
}

static bool take_expected_keys(Like *like, Selection *selection, Error *error) {
    const RowList *rows = &like->reader.rows;
    const History history = history_of(&like->arena, rows->rows, rows->count, rows->count);
    like->keys = arena_take(&like->arena, history.count, sizeof *like->keys);
    if (!arena_check(&like->arena, error)) {
        return false;
    }
    for (const Track *track = history.tracks; track < history.tracks + history.count; track++) {
        if (track->latest->source == SOURCE_MEASURED && track_is_expected(track, history.nights)) {
            like->keys[like->count++] = *track;
            note_device(track, selection);
        }
    }
    qsort(like->keys, like->count, sizeof *like->keys, by_case);
    return like->count > 0 || fail(error, "--like: %s has no measured row to repeat", like->path);
}

static bool is_chosen(const Selection *chosen, const Row *row) {
    return selection_admits_backend(chosen, row->backend) &&
           names_admit(&chosen->implementations, row->impl) && !case_checks_a_layer(&row->subject);
}

static bool select_alike(const Like *like, Selection *selection, Error *error) {
    const Selection chosen = *selection;
    double cpu_threads = NAN;
    double threads = NAN;
    for (const Track *key = like->keys; key < like->keys + like->count; key++) {
        const Row *row = key->latest;
        if (!is_chosen(&chosen, row)) {
            continue;
        }
        if (chosen.backends.count == 0) {
            (void)names_add(&selection->backends, row->backend);
        }
        if (chosen.implementations.count == 0) {
            (void)names_add(&selection->implementations, row->impl);
        }
        const bool on_cpu = backend_is_host(row->backend);
        if (on_cpu && chosen.threads == 0 && islessgreater(cpu_threads, row->threads)) {
            return fail(error, "%s ran on both %.0f and %.0f threads; choose with --threads",
                        like->path, cpu_threads, row->threads);
        }
        cpu_threads = on_cpu ? fmax(cpu_threads, row->threads) : cpu_threads;
        threads = fmax(threads, row->threads);
    }
    threads = isnan(cpu_threads) ? threads : cpu_threads;
    if (chosen.threads == 0 && threads >= 1 && threads != (double)host_processors()) {
        selection->threads = (size_t)fmin(threads, MOST_THREADS);
    }
    return true;
}

bool like_read(Options *options, Error *error) {
    for (const What *what = options->whats; what < options->whats + options->what_count; what++) {
        if (what->kind != WHAT_LIKE || options->help) {
            continue;
        }
        Like *like = options->like =
            options->like ? options->like : allocate(1, sizeof *like, error);
        if (!like) {
            return false;
        }
        like->reader.warn = complain;
        like->path = what->text;
        if (!results_read(&like->reader, what->text, error)) {
            return fail(error, "--like: %s", error->message);
        }
    }
    options->threads_are_like = options->like && options->selection.threads == 0;
    return !options->like || (take_expected_keys(options->like, &options->selection, error) &&
                              select_alike(options->like, &options->selection, error));
}

void like_free(Like *like) {
    if (like) {
        results_reader_free(&like->reader);
        arena_free(&like->arena);
    }
    free(like);
}

const char *like_run_id(const Like *like) {
    if (!like) {
        return "";
    }
    const Row *latest = like->keys[0].latest;
    for (const Track *key = like->keys; key < like->keys + like->count; key++) {
        latest = strcmp(key->latest->timestamp, latest->timestamp) > 0 ? key->latest : latest;
    }
    return *latest->run_id ? latest->run_id : "unknown";
}

static BaselineCase find_case(const Like *like, const Case *subject, Cache cache) {
    size_t first = 0;
    for (size_t end = like->count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (order_cases(subject, cache, like->keys[middle].latest) > 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    BaselineCase found = {like->keys + first, 0};
    while (first + found.count < like->count &&
           order_cases(subject, cache, found.items[found.count].latest) == 0) {
        found.count++;
    }
    return found;
}

static CaseSettings settings_of(BaselineCase keys) {
    const Row *first = keys.items[0].latest;
    CaseSettings settings = settings_unlimited();
    RunSettings *method = &settings.run;
    settings.inputs = first->subject.problem.inputs;
    settings.scale = first->subject.problem.scale;
    settings.seed = first->subject.problem.seed;
    method->cache = first->cache;
    method->precisions = 0;
    double limit_s = settings_default().run.max_case_s;
    bool skips = false;
    for (size_t i = 0; i < keys.count; i++) {
        const Result *result = &track_last_good(&keys.items[i])->result;
        method->precisions |= 1U << keys.items[i].latest->precision;
        if (result->min_time_s <= result->max_time_s) {
            method->rule = (StopRule){result->min_time_s, result->max_time_s};
        }
        skips |= result->outcome.status == STATUS_SKIPPED;
        limit_s = fmax(limit_s, CALLS_IN_CASE_TIME * result->timing.median_s);
    }
    method->max_case_s = skips ? limit_s : INFINITY;
    return settings;
}

static bool add_case(Gathering *gathering, const Like *like, BaselineCase keys, Error *error) {
    const Case *subject = &keys.items[0].latest->subject;
    const ShapeText shape = shape_text(&subject->problem.shape);
    const CaseSettings settings = settings_of(keys);
    const TypedCase typed = {subject->problem.shape.workload, shape.text, subject->label,
                             .operands = *subject->operands ? subject->operands : NULL,
                             .list = like->path};
    PlanEntry entry;
    if (!gather_typed(gathering, &typed, &settings, &entry, error)) {
        return fail(error, "--like %s: %s", like->path, error->message);
    }
    entry.subject.count = subject->count;
    entry.subject.network = subject->network;
    return plan_add(&gathering->cases->plan, &entry, error);
}

static int by_place(const void *left, const void *right) {
    const Row *a = ((const BaselineCase *)left)->items[0].latest;
    const Row *b = ((const BaselineCase *)right)->items[0].latest;
    return (a > b) - (a < b);
}

static bool checks_layers(const Plan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        if (case_checks_a_layer(&plan->entries[i].subject)) {
            return true;
        }
    }
    return false;
}

// In the baseline's own order. The values inside a network are in no row and no file of their own.
static bool add_cases(Gathering *gathering, const Like *like, Error *error) {
    BaselineCase *cases = allocate(like->count, sizeof *cases, error);
    if (!cases) {
        return false;
    }
    size_t count = 0;
    for (size_t next = 0; next < like->count; next += cases[count++].count) {
        cases[count] =
            find_case(like, &like->keys[next].latest->subject, like->keys[next].latest->cache);
    }
    qsort(cases, count, sizeof *cases, by_place);
    bool told = checks_layers(&gathering->cases->plan);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const Case *subject = &cases[i].items[0].latest->subject;
        if (!case_checks_a_layer(subject)) {
            ok = add_case(gathering, like, cases[i], error);
        } else if (!told) {
            say("fp16bench: to repeat the checks of the layers of %s, give its --model and "
                "--sample too; `compare` fails without them",
                subject->network);
            told = true;
        }
    }
    free(cases);
    return ok;
}

bool gather_like(Gathering *gathering, const Like *like, Error *error) {
    if (!like) {
        return true;
    }
    if (!add_cases(gathering, like, error)) {
        return false;
    }
    Plan *plan = &gathering->cases->plan;
    for (PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++) {
        entry->baseline = find_case(like, &entry->subject, entry->settings.cache);
    }
    return true;
}
