#include "results/facts_file.h"

#include "results/accuracy_facts.h"
#include "results/csv_line.h"
#include "support/text.h"
#include "support/whole_file.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const fact_column_names[FACT_COLUMN_COUNT] = {
    "schema", "record", "topic", "subject", "item", "fact", "value", "text", "run_id"};

static bool print_cell(FILE *stream, const char *const cells[FACT_COLUMN_COUNT],
                       FactColumn column) {
    if (column == FACT_COLUMN_VALUE) {
        return fputs(cells[column], stream) != EOF; // a negative number is no formula
    }
    // A keep list needs a node's own name, even if that looks like a path.
    const bool names_node = column == FACT_COLUMN_TEXT &&
                            text_is_among(cells[FACT_COLUMN_FACT], RANGE_KEEP " " RANGE_OUTPUT);
    return (names_node ? csv_cell_print : csv_path_cell_print)(stream, cells[column]);
}

static bool print_line(FILE *stream, const char *const cells[FACT_COLUMN_COUNT]) {
    bool ok = true;
    for (FactColumn i = 0; ok && i < FACT_COLUMN_COUNT; i++) {
        ok = print_cell(stream, cells, i) &&
             fputc(i + 1 < FACT_COLUMN_COUNT ? ',' : '\n', stream) != EOF;
    }
    return ok;
}

static bool print_record(FILE *stream, const Record *record, size_t number, const char *run_id) {
    const Word schema = text_real(RESULTS_SCHEMA);
    const Word ordinal = text_real((double)number);
    bool ok = true;
    for (size_t i = 0; ok && i < record->count; i++) {
        const Fact *fact = &record->facts[i];
        const Word value = isnan(fact->value) ? (Word){""} : text_real(fact->value);
        const char *const cells[FACT_COLUMN_COUNT] = {schema.text,     ordinal.text, record->topic,
                                                      record->subject, record->item, fact->name,
                                                      value.text,      fact->text,   run_id};
        ok = print_line(stream, cells);
    }
    return ok;
}

bool facts_file_write(const FactList *list, const char *run_id, const char *folder, Error *error) {
    if (!facts_check(list, error)) {
        return false;
    }
    if (list->count == 0) {
        return true;
    }
    char path[PATH_MAX];
    char *text = NULL;
    size_t length = 0;
    text_format(path, sizeof path, "%s/" FACTS_FILE_NAME, folder);
    FILE *stream = open_memstream(&text, &length);
    bool ok = stream && print_line(stream, fact_column_names);
    for (size_t i = 0; ok && i < list->count; i++) {
        ok = print_record(stream, &list->records[i], i + 1, run_id);
    }
    ok = (stream && fclose(stream) == 0 && ok && whole_file_replace(path, 0666, text, length)) ||
         fail(error, "cannot write %s: %s", path, strerror(errno));
    free(text);
    return ok;
}

bool facts_file_remove(const char *folder, Error *error) {
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/" FACTS_FILE_NAME, folder);
    return unlink(path) == 0 || errno == ENOENT ||
           fail(error, "cannot remove %s: %s", path, strerror(errno));
}

bool facts_file_exists(const char *folder) {
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/" FACTS_FILE_NAME, folder);
    return access(path, F_OK) == 0;
}

bool facts_file_is_of_run(const char *text, const char *run_id) {
    char ending[128];
    text_format(ending, sizeof ending, ",%s\n", run_id);
    const size_t length = strlen(text);
    return *run_id && length > strlen(ending) &&
           strcmp(text + length - strlen(ending), ending) == 0;
}
