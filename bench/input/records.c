#include "input/records.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

void records_open(Records *records, const char *text, char delimiter) {
    *records = (Records){.rest = text, .line = 1, .delimiter = delimiter};
    (void)csv_init(&records->parser, 0); // it fails only on a null pointer
}

void records_close(Records *records) {
    csv_free(&records->parser);
    free(records->cells);
    free(records->bytes);
}

static void take_cell(void *text, size_t length, void *context) {
    Records *records = context;
    if (records->out_of_memory || (length == 0 && records->delimiter == ' ')) {
        return;
    }
    if (records->used + length >= records->room) {
        const size_t room = 2 * (records->used + length + 1);
        char *bytes = realloc(records->bytes, room);
        if (!bytes) {
            records->out_of_memory = true;
            return;
        }
        records->bytes = bytes;
        records->room = room;
    }
    memcpy(records->bytes + records->used, length > 0 ? text : "", length);
    records->used += length;
    records->bytes[records->used++] = '\0';
    records->count++;
}

static void end_row(int terminator, void *records) {
    (void)terminator;
    ((Records *)records)->complete = true;
}

static bool feed(Records *records, const char *text, size_t length) {
    return csv_parse(&records->parser, text, length, take_cell, end_row, records) == length;
}

// A line at a time, so that reading stops at the row's end.
static bool split_row(Records *records, Error *error) {
    const char *start = records->rest;
    while (records_more(records) && !records->complete) {
        // A stray quotation mark would otherwise swallow the rows up to the next one.
        const bool continued = records->rest > start;
        (void)csv_set_opts(&records->parser, CSV_REPALL_NL | (continued ? CSV_STRICT : 0));
        const size_t length = (size_t)(strchrnul(records->rest, '\n') - records->rest);
        if ((size_t)(records->rest - start) + length > MOST_LINE_BYTES) {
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

static bool point_at_cells(Records *records, Error *error) {
    if (records->count > records->cell_room) {
        free(records->cells);
        records->cells = allocate(records->count, sizeof(char *), error);
        records->cell_room = records->cells ? records->count : 0;
        if (!records->cells) {
            return false;
        }
    }
    char *cell = records->bytes;
    for (size_t i = 0; i < records->count; i++) {
        records->cells[i] = cell;
        cell += strlen(cell) + 1;
    }
    return true;
}

bool records_next(Records *records, Error *error) {
    records->count = records->used = 0;
    records->complete = records->out_of_memory = false;
    csv_set_delim(&records->parser, (unsigned char)records->delimiter);
    if (split_row(records, error) && point_at_cells(records, error)) {
        return true;
    }
    records->count = 0;
    csv_free(&records->parser); // it may have stopped inside a cell
    (void)csv_init(&records->parser, 0);
    return false;
}

void records_skip_line(Records *records) {
    records->rest = strchrnul(records->rest, '\n');
    records->rest += *records->rest == '\n';
    records->line++;
}

void records_drop_comment(Records *records) {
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

bool records_is_hint(const char *line) {
    return strncasecmp(line + (line[0] == '"'), "sep=", strlen("sep=")) == 0;
}

char records_guess_delimiter(const char *line) {
    const size_t length = strcspn(line, "\n");
    if (memchr(line, ';', length)) {
        return ';';
    }
    return memchr(line, '\t', length) ? '\t' : ',';
}
