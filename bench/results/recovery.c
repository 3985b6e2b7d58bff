#include "results/recovery.h"

#include "results/columns.h"
#include "results/csv_line.h"

#include <csv.h>
#include <string.h>

typedef struct {
    RowList *rows;
    char *room; // for the next cell, in the text that has been parsed
    size_t lines, cells;

    Row row;
    Error *error;
    bool failed;
} Recovery;

static size_t whole_lines_length(const char *text) {
    size_t length = 0;
    for (size_t line; (line = csv_line_length(text + length)) > 0;) {
        length += line;
    }
    return length;
}

static bool take_cell(Recovery *recovery, const char *cell) {
    if (recovery->cells == column_count) {
        return fail(recovery->error, "it has too many cells");
    }
    const CsvColumn *column = &columns[recovery->cells++];
    if (recovery->lines == 0) {
        return strcmp(cell, column->name) == 0 ||
               fail(recovery->error, "the column %s is not in its place", column->name);
    }
    return column->derive ||
           column->kind->parse(column, csv_original_text(cell), &recovery->row, recovery->error);
}

static void on_cell(void *cell, size_t length, void *context) {
    Recovery *recovery = context;
    char *kept = recovery->room;
    memcpy(kept, cell, length);
    kept[length] = '\0';
    recovery->room += length + 1;
    recovery->failed = recovery->failed || !take_cell(recovery, kept);
}

static bool take_line(Recovery *recovery) {
    if (recovery->cells < column_count) {
        return fail(recovery->error, "it has too few cells");
    }
    if (recovery->lines > 0 && !row_list_add(recovery->rows, &recovery->row, recovery->error)) {
        return false;
    }
    recovery->lines++;
    recovery->cells = 0;
    recovery->row = (Row){.result = result_empty()};
    return true;
}

static void on_line(int ending, void *context) {
    Recovery *recovery = context;
    (void)ending;
    recovery->failed = recovery->failed || !take_line(recovery);
}

bool recovery_read(char *text, RowList *rows, size_t *length, Error *error) {
    Recovery recovery = {.rows = rows, .room = text, .error = error};
    struct csv_parser parser;
    if (csv_init(&parser, CSV_STRICT | CSV_APPEND_NULL) != 0) {
        return fail(error, "cannot start the CSV parser");
    }
    const size_t whole = whole_lines_length(text);
    const bool parsed = csv_parse(&parser, text, whole, on_cell, on_line, &recovery) == whole;
    csv_free(&parser);
    *length = recovery.lines > 1 ? whole : 0;
    return (parsed && !recovery.failed) ||
           fail(error, "row %zu is not as it was written: %s", recovery.lines + 1,
                recovery.failed ? error->message : "a quote is out of place");
}
