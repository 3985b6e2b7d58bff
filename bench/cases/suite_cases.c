// Gives a suite's lines their meaning.
#include "cases/gathering.h"
#include "input/decimal_marks.h"
#include "input/table.h"
#include "options/option_values.h"

#include <strings.h>

enum {
    MOST_INCLUDES = 64
};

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

static bool takes_real(const Option *option) {
    return option->parse == value_scale || option->parse == value_seconds ||
           option->parse == value_limit;
}

static bool check_marks(const Suite *suite, Notes *notes, Error *error) {
    DecimalMarks marks = {.has_point = false};
    for (size_t i = 0; i < suite->count; i++) {
        const SuiteLine *line = &suite->lines[i];
        const Option *option = line->key ? option_find(line->key, IN_SUITE_FILE, error) : NULL;
        if (option && takes_real(option)) {
            decimal_marks_see(&marks, line->value, line->number);
        } else if (option && option->what == WHAT_QR) {
            decimal_marks_see_shape(&marks, line->value, line->number);
        }
    }
    return decimal_marks_check(&marks, suite->source, notes, error);
}

static bool apply(const SuiteLine *line, Options *section, Error *error) {
    const Option *option = option_find(line->key, IN_SUITE_FILE, error);
    return option && (!takes_real(option) || table_plain_number(line->value, true, error)) &&
           option_apply(option, line->value, section, error);
}

// A section's settings hold for all its cases, wherever they stand in it.
static bool read_settings(const Suite *suite, size_t first, CaseSettings *settings, Error *error) {
    Options section = {.whats = NULL};
    for (size_t i = first, end = section_end(suite, first); i < end; i++) {
        const SuiteLine *line = &suite->lines[i];
        if (line->key && !apply(line, &section, error)) {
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
                     const char *label, const CaseSettings *settings, Error *error) {
    const WhatKind kind =
        line->key ? option_find(line->key, IN_SUITE_FILE, error)->what : WHAT_NOTHING;
    PlanEntry entry;
    switch (kind) {
    case WHAT_NOTHING:
        return true;
    case WHAT_GPUS:
        return gathering->cards_chosen || gather_cards(gathering->cases, line->value, suite, error);
    case WHAT_SUITE:
        return gather_suite(gathering, line->value, suite, error);
    default:
        return gather_typed(gathering,
                            &(TypedCase){what_workload(kind), line->value, label, .suite = suite,
                                         .by_user = !suite->is_built_in},
                            settings, &entry, error) &&
               plan_add(&gathering->cases->plan, &entry, error);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static bool add_section(Gathering *gathering, const Suite *suite, size_t first, const char *label,
                        const CaseSettings *settings, Error *error) {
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

// One setting for each case, in the order of the lines, is an easy thing to expect.
static bool note_idle_settings(const Suite *suite, size_t first, Notes *notes, Error *error) {
    const SuiteLine *set_at[MOST_OPTIONS] = {NULL};
    const SuiteLine *setting = NULL;
    bool has_cases = false;
    for (size_t i = first, end = section_end(suite, first); i < end; i++) {
        const SuiteLine *line = &suite->lines[i];
        const Option *option = line->key ? option_find(line->key, IN_SUITE_FILE, error) : NULL;
        has_cases |= option && what_is_shape(option->what);
        if (!option || option->what != WHAT_NOTHING) {
            continue;
        }
        const SuiteLine *earlier = set_at[option - option_table];
        if (earlier && option->parse != value_precisions &&
            !notes_add(notes, error,
                       "%s:%zu: this %s is ignored, since line %zu sets it for the whole section",
                       suite->source, earlier->number, option->name, line->number)) {
            return false;
        }
        setting = set_at[option - option_table] = line;
    }
    const char *label = label_of(&suite->lines[first]);
    return !label || !setting || has_cases ||
           notes_add(
               notes, error,
               "%s:%zu: the settings of [%s] are ignored, since it has no gemm, conv or qr line",
               suite->source, suite->lines[first].number, label);
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static bool add_sections(Gathering *gathering, const Suite *suite, Error *error) {
    CaseSettings shared = settings_default();
    for (size_t first = 0; first < suite->count; first = section_end(suite, first)) {
        if (!label_of(&suite->lines[first]) && !read_settings(suite, first, &shared, error)) {
            return false;
        }
    }
    for (size_t first = 0; first < suite->count; first = section_end(suite, first)) {
        const char *label = label_of(&suite->lines[first]);
        CaseSettings settings = shared;
        if ((label && !read_settings(suite, first, &settings, error)) ||
            !note_idle_settings(suite, first, &gathering->cases->notes, error) ||
            !add_section(gathering, suite, first, label ? label : "", &settings, error)) {
            return false;
        }
    }
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): as above
bool gather_suite(Gathering *gathering, const char *name, const Suite *includer, Error *error) {
    if (includer && ++gathering->includes > MOST_INCLUDES) {
        return fail(error, "%s: more than %d suites are included; does one include itself?",
                    includer->source, MOST_INCLUDES);
    }
    const size_t before = gathering->cases->plan.count;
    Suite suite;
    const bool ok = suite_read(name, includer, &suite, error) &&
                    check_marks(&suite, &gathering->cases->notes, error) &&
                    add_sections(gathering, &suite, error) &&
                    (gathering->cases->plan.count > before ||
                     fail(error, "%s has no gemm, conv or qr line", suite.source));
    suite_free(&suite);
    return ok;
}
