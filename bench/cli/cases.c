#include "cli/cases.h"

#include "core/shape_text.h"
#include "core/text.h"
#include "input/suite.h"
#include "input/table.h"
#include "input/text_file.h"
#include "results/csv_line.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_INCLUDES = 64,
    MOST_LABEL_BYTES = 1000
};

typedef struct {
    const Settings *command_line;
    Plan *plan;
    GpuList *cards; // NULL while the command line's choice overrides the suites'
    size_t includes;
} Gathering;

// The command line has the last word on every setting.
static bool make_entry(const Gathering *gathering, Workload workload, const char *shape,
                       const char *label, const Settings *under, Entry *entry, Error *error) {
    const Settings settings = settings_overlay(*under, gathering->command_line);
    const Problem drawn = {
        .inputs = settings.inputs, .scale = settings.scale, .seed = settings.seed};
    *entry = (Entry){.subject = case_of(drawn), .method = settings.method};
    entry->subject.label = label;
    if (strlen(label) > MOST_LABEL_BYTES) {
        return fail(error, "a label may have at most %d bytes", MOST_LABEL_BYTES);
    }
    Problem *problem = &entry->subject.problem;
    if (!shape_parse(workload, shape, &problem->shape, error)) {
        return false;
    }
    if (workload == WORKLOAD_QR && problem->shape.qr.condition > 0) {
        problem->inputs = INPUTS_UNIFORM; // it plays no part, so it must not make another case
    }
    return true;
}

// A list, unless the whole is a file's name. In a suite, files are looked for beside it.
static bool add_cards(GpuList *cards, const char *list, const Suite *suite, Error *error) {
    for (bool more = true; more; list++) {
        char name[PATH_MAX];
        char path[PATH_MAX];
        const size_t length = gpus_is_file(list) ? strlen(list) : strcspn(list, ",");
        text_format(name, sizeof name, "%.*s", (int)length, list);
        const char *trimmed = text_trim(name);
        suite_path_beside(suite, trimmed, path);
        if (!gpus_choose(strchr(trimmed, '.') && gpus_is_file(path) ? path : trimmed, cards,
                         error)) {
            return false;
        }
        list += length;
        more = *list == ',';
    }
    return true;
}

// ---- Suites ----

static bool add_suite(Gathering *gathering, const char *name, const Suite *includer, Error *error);

static bool is_shared(const char *section) {
    return strcasecmp(section, "suite") == 0 || strcasecmp(section, "global") == 0;
}

// Where the section of line `first` ends.
static size_t section_end(const Suite *suite, size_t first) {
    do {
        first++;
    } while (first < suite->count && !suite->lines[first].section);
    return first;
}

static bool at_line(const Suite *suite, const SuiteLine *line, Error *error) {
    return fail(error, "%s:%zu: %s", suite->source, line->number, error->message);
}

// A section's settings hold for all its cases, wherever they stand in it.
static bool read_settings(const Suite *suite, size_t first, Settings *settings, Error *error) {
    Options section = {.whats = NULL};
    for (size_t i = first, end = section_end(suite, first); i < end; i++) {
        const SuiteLine *line = &suite->lines[i];
        const Option *option = line->key ? option_find(line->key, IN_SUITE_FILE, error) : NULL;
        if (line->key && !(option && option_apply(option, line->value, &section, error))) {
            options_free(&section);
            return at_line(suite, line, error);
        }
    }
    *settings = settings_overlay(*settings, &section.settings);
    options_free(&section);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): MOST_INCLUDES bounds it
static bool add_line(Gathering *gathering, const Suite *suite, const SuiteLine *line,
                     const char *label, const Settings *settings, Error *error) {
    const WhatKind kind =
        line->key ? option_find(line->key, IN_SUITE_FILE, error)->what : WHAT_NOTHING;
    Entry entry;
    switch (kind) {
    case WHAT_NOTHING:
        return true;
    case WHAT_GPUS:
        return !gathering->cards || add_cards(gathering->cards, line->value, suite, error);
    case WHAT_SUITE:
        return add_suite(gathering, line->value, suite, error);
    default:
        return make_entry(gathering, what_workload(kind), line->value, label, settings, &entry,
                          error) &&
               plan_add(gathering->plan, &entry, error);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static bool add_section(Gathering *gathering, const Suite *suite, size_t first, const char *label,
                        const Settings *settings, Error *error) {
    for (size_t i = first, end = section_end(suite, first); i < end; i++) {
        if (!add_line(gathering, suite, &suite->lines[i], label, settings, error)) {
            // A cycle's message would drown in the places that led to it.
            return gathering->includes <= MOST_INCLUDES && at_line(suite, &suite->lines[i], error);
        }
    }
    return true;
}

// The lines before the first section are shared, like those under [suite].
static const char *label_of(const SuiteLine *first) {
    return first->section && !is_shared(first->section) ? first->section : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static bool add_sections(Gathering *gathering, const Suite *suite, Error *error) {
    Settings shared = settings_default();
    for (size_t first = 0; first < suite->count; first = section_end(suite, first)) {
        if (!label_of(&suite->lines[first]) && !read_settings(suite, first, &shared, error)) {
            return false;
        }
    }
    for (size_t first = 0; first < suite->count; first = section_end(suite, first)) {
        const char *label = label_of(&suite->lines[first]);
        Settings settings = shared;
        if ((label && !read_settings(suite, first, &settings, error)) ||
            !add_section(gathering, suite, first, label ? label : "", &settings, error)) {
            return false;
        }
    }
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static bool add_suite(Gathering *gathering, const char *name, const Suite *includer, Error *error) {
    if (includer && ++gathering->includes > MOST_INCLUDES) {
        return fail(error, "%s: more than %d suites are included; does one include itself?",
                    includer->source, MOST_INCLUDES);
    }
    const size_t before = gathering->plan->count;
    Suite suite;
    const bool ok = suite_read(name, includer, &suite, error) &&
                    add_sections(gathering, &suite, error) &&
                    (gathering->plan->count > before ||
                     fail(error, "%s has no gemm, conv or qr line", suite.source));
    suite_free(&suite);
    return ok;
}

// ---- Shape lists ----

typedef enum {
    LIST_WORKLOAD,
    LIST_SHAPE,
    LIST_LABEL,
    LIST_COUNT,
    LIST_INPUTS, // this and the next two are options
    LIST_SCALE,
    LIST_SEED,
    LIST_SCHEMA, // marks a results file, where a case has many rows but occurs once
    LIST_COLUMNS
} ListColumn;

static const char *const list_columns[LIST_COLUMNS] = {"workload", "shape", "label", "count",
                                                       "inputs",   "scale", "seed",  "schema"};

// What users list themselves runs however long it takes.
static Settings unlimited_default(void) {
    Settings settings = settings_default();
    settings.method.max_case_s = INFINITY;
    return settings;
}

static bool read_list_settings(char *const *cells, Settings *settings, Error *error) {
    Options row = {.whats = NULL};
    if (cells[LIST_SCALE] && !table_plain_number(text_trim(cells[LIST_SCALE]), true, error)) {
        return false;
    }
    for (size_t i = LIST_INPUTS; i <= LIST_SEED; i++) {
        const char *text = cells[i] ? text_trim(cells[i]) : "";
        if (text[0] &&
            !option_apply(option_find(list_columns[i], IN_RUN, error), text, &row, error)) {
            return false;
        }
    }
    *settings = settings_overlay(unlimited_default(), &row.settings);
    return true;
}

static bool add_listed(void *context, char *const *cells, Error *error) {
    const Gathering *gathering = context;
    const char *label = cells[LIST_LABEL] ? csv_original_text(cells[LIST_LABEL]) : "";
    const char *count = cells[LIST_COUNT] ? text_trim(cells[LIST_COUNT]) : "";
    size_t workload = 0;
    Settings settings;
    Entry entry;
    if (!text_choose(text_trim(cells[LIST_WORKLOAD]), "workload", workload_names, WORKLOAD_COUNT,
                     &workload, error) ||
        !read_list_settings(cells, &settings, error) ||
        !make_entry(gathering, (Workload)workload, cells[LIST_SHAPE], label, &settings, &entry,
                    error)) {
        return false;
    }
    entry.counts_add = !cells[LIST_SCHEMA];
    return (!count[0] || text_to_whole(count, "count", 1, &entry.subject.count, error)) &&
           plan_add(gathering->plan, &entry, error);
}

static bool add_list(Gathering *gathering, const char *path, Error *error) {
    const TableReader reader = {list_columns, LIST_COLUMNS, LIST_SHAPE + 1,
                                add_listed,   gathering,    "a list of shapes",
                                NULL};
    const size_t before = gathering->plan->count;
    char *text = text_file_read(path, error);
    const bool ok = text && table_read(text_file_name(path), text, &reader, error) &&
                    (gathering->plan->count > before ||
                     fail(error, "%s has a header but no cases", text_file_name(path)));
    free(text);
    return ok;
}

// ---- The command line ----

static bool add_what(Gathering *gathering, What what, Error *error) {
    if (what.kind == WHAT_GPUS) {
        return true;
    }
    if (what.kind == WHAT_SUITE) {
        return add_suite(gathering, what.text, NULL, error);
    }
    if (what.kind == WHAT_SHAPES) {
        return add_list(gathering, what.text, error);
    }
    const Settings defaults = settings_default();
    Entry entry;
    if (!make_entry(gathering, what_workload(what.kind), what.text, "", &defaults, &entry, error)) {
        return false;
    }
    entry.method.max_case_s = INFINITY;
    return plan_add(gathering->plan, &entry, error);
}

bool cases_gather(const Options *options, Cases *cases, Error *error) {
    *cases = (Cases){.plan.count = 0};
    for (size_t i = 0; i < options->what_count; i++) {
        const What *what = &options->whats[i];
        if (what->kind == WHAT_GPUS && !add_cards(&cases->cards, what->text, NULL, error)) {
            return false;
        }
    }
    Gathering gathering = {&options->settings, &cases->plan,
                           cases->cards.count == 0 ? &cases->cards : NULL, 0};
    for (size_t i = 0; i < options->what_count; i++) {
        if (!add_what(&gathering, options->whats[i], error)) {
            return false;
        }
    }
    if (cases->plan.count == 0) {
        return fail(error, "nothing to run: try --suite pascal, or see --help");
    }
    if (options->place == IN_PREDICT && cases->cards.count == 0 && !options->dry_run) {
        return fail(error, "no card to model: try --gpu p100,v100, or see predict --list");
    }
    return plan_merge_repeats(&cases->plan, error);
}

void cases_free(Cases *cases) {
    plan_free(&cases->plan);
    gpus_free(&cases->cards);
    facts_free(&cases->facts);
}

bool cases_print(const Plan *plan) {
    static const char *const names[] = {"workload", "shape", "label", "count", "flops",
                                        "inputs",   "scale", "seed",  NULL};
    bool ok = csv_line_print(stdout, names, NULL);
    for (size_t i = 0; ok && i < plan->count; i++) {
        ok = csv_line_print(stdout, names, &(Row){.subject = plan->entries[i].subject});
    }
    return ok;
}
