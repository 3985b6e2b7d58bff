// Gives the rows of a list of shapes their meaning.
#include "cli/gathering.h"
#include "core/text.h"
#include "input/table.h"
#include "input/text_file.h"
#include "results/csv_line.h"

#include <stdlib.h>

typedef enum {
    LIST_WORKLOAD,
    LIST_SHAPE,
    LIST_LABEL,
    LIST_COUNT,
    LIST_OPERANDS,
    LIST_INPUTS, // this and the next two are options
    LIST_SCALE,
    LIST_SEED,
    LIST_SCHEMA, // marks a results file, where a case has many rows but occurs once
    LIST_COLUMNS
} ListColumn;

static const char *const list_columns[LIST_COLUMNS] = {
    "workload", "shape", "label", "count", "operands", "inputs", "scale", "seed", "schema"};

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
    *settings = settings_overlay(settings_unlimited(), &row.settings);
    return true;
}

static bool add_listed(void *context, char *const *cells, Error *error) {
    Gathering *gathering = context;
    const char *label = cells[LIST_LABEL] ? csv_original_text(cells[LIST_LABEL]) : "";
    const char *count = cells[LIST_COUNT] ? text_trim(cells[LIST_COUNT]) : "";
    size_t workload = 0;
    Settings settings;
    Entry entry;
    if (!text_choose(text_trim(cells[LIST_WORKLOAD]), "workload", workload_names, WORKLOAD_COUNT,
                     &workload, error) ||
        !read_list_settings(cells, &settings, error) ||
        !gather_typed(gathering,
                      &(TypedCase){(Workload)workload, cells[LIST_SHAPE], label,
                                   .operands = cells[LIST_OPERANDS]
                                                   ? csv_original_text(cells[LIST_OPERANDS])
                                                   : NULL},
                      &settings, &entry, error)) {
        return false;
    }
    entry.counts_add = !cells[LIST_SCHEMA];
    return (!count[0] || text_to_whole(count, "count", 1, &entry.subject.count, error)) &&
           plan_add(&gathering->cases->plan, &entry, error);
}

bool gather_list(Gathering *gathering, const char *path, Error *error) {
    const TableReader reader = {list_columns, LIST_COLUMNS, LIST_SHAPE + 1,
                                add_listed,   gathering,    "a list of shapes",
                                NULL};
    const size_t before = gathering->cases->plan.count;
    char *text = text_file_read(path, error);
    const bool ok = text && table_read(text_file_name(path), text, &reader, error) &&
                    (gathering->cases->plan.count > before ||
                     fail(error, "%s has a header but no cases", text_file_name(path)));
    free(text);
    return ok;
}
