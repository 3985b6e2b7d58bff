#include "input/records.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

void records_open(CsvRecords *records, const char *text, char delimiter) {
    *records = (CsvRecords){.rest = text, .line = 1, .delimiter = delimiter};
    // A row's cells, each with its zero, take no more than the row with its line end.
    records->room = strnlen(text, MOST_LINE_BYTES) + 1;
    records->bytes = malloc(records->room);
    (void)csv_init(&records->parser, 0); // it fails only on a null pointer
}

void records_close(CsvRecords *records) {
    csv_free(&records->parser);
    free(records->cells);
    free(records->bytes);
}

static void take_cell(void *text, size_t length, void *context) {
    CsvRecords *records = context;
    records->out_of_memory |= records->used + length >= records->room;
    if (records->out_of_memory || (length == 0 && records->delimiter == ' ')) {
        return;
    }
    if (records->count == records->cell_room) {
        char **cells = realloc(records->cells, 2 * (records->count + 1) * sizeof *cells);
        if (!cells) {
            records->out_of_memory = true;
            return;
        }
        records->cells = cells;
        records->cell_room = 2 * (records->count + 1);
    }
    char *cell = records->cells[records->count++] = records->bytes + records->used;
    memcpy(cell, length > 0 ? text : "", length);
    cell[length] = '\0';
    records->used += length + 1;
}

static void end_row(int terminator, void *records) {
    (void)terminator;
    ((CsvRecords *)records)->complete = true;
}

static bool feed(CsvRecords *records, const char *text, size_t length) {
    return csv_parse(&records->parser, text, length, take_cell, end_row, records) == length;
}

// A line at a time, so that reading stops at the row's end.
static bool split_row(CsvRecords *records, Error *error) {
    while (records_more(records) && !records->complete) {
        // A stray quotation mark would otherwise swallow the rows up to the next one.
        const bool continued = records->rest > records->row;
        (void)csv_set_opts(&records->parser, CSV_REPALL_NL | (continued ? CSV_STRICT : 0));
        const size_t length = (size_t)(strchrnul(records->rest, '\n') - records->rest);
        if ((size_t)(records->rest - records->row) + length > MOST_LINE_BYTES) {
            return fail(error, "the row is longer than the limit of %d bytes", MOST_LINE_BYTES);
        }
        if (!feed(records, records->rest, length) || !feed(records, "\n", 1)) {
            records->out_of_memory |= csv_error(&records->parser) != CSV_EPARSE;
            break;
        }
        records_skip_line(records);
    }
    if (records->out_of_memory) {
        return fail(error, "the row does not fit in memory");
    }
    return records->complete || fail(error, "a quotation mark is never closed");
}

bool records_next(CsvRecords *records, Error *error) {
    records->row = records->rest;
    records->row_line = records->line;
    records->count = records->used = 0;
    records->complete = false;
    records->out_of_memory = !records->bytes;
    csv_set_delim(&records->parser, (unsigned char)records->delimiter);
    if (split_row(records, error)) {
        return true;
    }
    records->count = 0;
    csv_free(&records->parser); // it may have stopped inside a cell
    (void)csv_init(&records->parser, 0);
    return false;
}

void records_unread(CsvRecords *records) {
    records->rest = records->row;
    records->line = records->row_line;
}

void records_skip_line(CsvRecords *records) {
    records->rest = strchrnul(records->rest, '\n');
    records->rest += *records->rest == '\n';
    records->line++;
}

void records_drop_comment(CsvRecords *records) {
    for (size_t i = 0; i < records->count; i++) {
        char *cell = records->cells[i];
        if (records->delimiter == ' ' && strcmp(cell, "#") == 0) {
            records->count = i;
            return;
        }
        const size_t value = strspn(cell, "0123456789+-.,eENT");
        const size_t gap = strspn(cell + value, " \t");
        if (value > 0 && gap > 0 && strncmp(cell + value + gap, "# ", 2) == 0) {
            cell[value] = '\0';
            records->count = i + 1;
        }
    }
}

bool records_have_pair(const CsvRecords *records, char *const *cells, Word *pair) {
    text_format(pair->text, sizeof pair->text, "%s,%s", cells[0], cells[1]);
    return records->delimiter == ',' && memmem(records->row, (size_t)(records->rest - records->row),
                                               pair->text, strlen(pair->text));
}

bool records_is_hint(const char *line) {
    return strncasecmp(line + (line[0] == '"'), "sep=", strlen("sep=")) == 0;
}
