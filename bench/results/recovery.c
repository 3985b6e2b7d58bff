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
    Error failure;
} Recovery;

static void take_cell(void *cell, size_t length, void *context) {
    Recovery *recovery = context;
    if (recovery->failure.status != STATUS_OK) {
        return;
    }
    const char *text = memcpy(recovery->room, cell, length + 1);
    recovery->room += length + 1;
    const CsvColumn *column = &csv_columns[recovery->cells++];
    Error error;
    if (column == csv_columns + csv_column_count) {
        error_set(&recovery->failure, STATUS_ERROR, "it has too many cells");
    } else if (recovery->lines == 0 && strcmp(text, column->name) != 0) {
        error_set(&recovery->failure, STATUS_ERROR, "the column %s is not in its place",
                  column->name);
    } else if (recovery->lines > 0 &&
               !column_parse(column, csv_original_text(text), &recovery->row, &error)) {
        recovery->failure = error;
    }
}

static void take_line(int ending, void *context) {
    Recovery *recovery = context;
    (void)ending;
    if (recovery->failure.status != STATUS_OK) {
        return;
    }
    if (recovery->cells < csv_column_count) {
        error_set(&recovery->failure, STATUS_ERROR, "it has too few cells");
    } else if (recovery->lines == 0 ||
               row_list_add(recovery->rows, &recovery->row, &recovery->failure)) {
        recovery->lines++;
        recovery->cells = 0;
        recovery->row = (Row){.result = result_empty()};
    }
}

bool recovery_read(char *text, RowList *rows, size_t *length, Error *error) {
    size_t whole = 0;
    for (size_t line; (line = csv_line_length(text + whole)) > 0;) {
        whole += line;
    }
    struct csv_parser parser;
    if (csv_init(&parser, CSV_STRICT | CSV_APPEND_NULL) != 0) {
        return fail(error, "cannot start the CSV parser");
    }
    Recovery recovery = {.rows = rows, .room = text};
    const bool parsed = csv_parse(&parser, text, whole, take_cell, take_line, &recovery) == whole;
    csv_free(&parser);
    *length = recovery.lines > 1 ? whole : 0;
    const bool refused = recovery.failure.status != STATUS_OK;
    if (refused || !parsed) {
        return fail(error, "row %zu is not as it was written: %s", recovery.lines + 1,
                    refused ? recovery.failure.message : "a quote is out of place");
    }
    return true;
}
