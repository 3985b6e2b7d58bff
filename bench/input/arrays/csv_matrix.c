#include "input/arrays/csv_matrix.h"

#include "core/text.h"
#include "input/table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    Records records;
    size_t line;                      // of the row at hand
    bool decimal_comma;               // some number has one that cannot be grouping thousands
    size_t grouping_line, point_line; // the first with a comma that may be, and with a point
    size_t corner, heading_cells;     // the last heading's: empty ones at its start, and all
    bool has_index;                   // the rows' names may be numbers
    size_t margin;                    // cells before a row's numbers: empty ones, or the row's name
    bool named;                       // the last of them is a name
    size_t first_line;                // of numbers
    bool counted;                     // that line reads 0, 1, 2 and so on
    bool whole_below; // a later number is written with neither a point nor an exponent
    Array *array;
} Reader;

// What programs write where a cell has no value. It must not pass for a heading or a comment.
static bool is_gap(const char *cell) {
    static const char *const gaps[] = {"NA",      "N/A",   "null",  "None",   "#N/A",  "#DIV/0!",
                                       "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"};
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        const size_t length = strlen(gaps[i]);
        if (strncasecmp(cell, gaps[i], length) == 0 && (cell[0] == '#' || cell[length] == '\0')) {
            return true;
        }
    }
    return false;
}

static bool is_comment(const char *line) {
    line += strspn(line, " \t");
    line += *line == '"';
    return (*line == '#' || *line == '%') && !is_gap(line) && strncmp(line, "####", 4) != 0;
}

// Like a number, though it may turn out to be a bad one.
static bool is_value(const char *cell) {
    double value = 0;
    const char *digits = cell + strspn(cell, "+-.,(");
    return array_read_number(cell, &value) || is_gap(cell) ||
           (isdigit((unsigned char)*digits) && !digits[strspn(digits, "0123456789+-.,eEij%) ")]);
}

// By the last rows, since titles come first. A row of one number, which may have been cut short,
// does not overrule the rows of numbers above it.
static char delimiter_of(const char *text) {
    char of_numbers = ' ';
    char of_last = ' ';
    for (const char *line = text; *line; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");
        if (strspn(line, " \t,;\"") < length && !is_comment(line)) {
            const char guess = records_guess_delimiter(line);
            const bool has_it = memchr(line, guess, length) != NULL;
            if (has_it && strspn(line, "0123456789+-.eE \t,;\"") >= length) {
                of_numbers = guess;
            }
            of_last = (char)(has_it ? guess : of_numbers);
        }
        line += length;
    }
    return of_last;
}

static bool read_cell(Reader *reader, char *cell, double *value, Error *error) {
    const char *comma = strchr(cell, ',');
    if (comma) {
        Word copy;
        Error doubt;
        text_copy(copy.text, sizeof copy.text, cell);
        if (table_plain_number(copy.text, true, &doubt)) {
            reader->decimal_comma = true;
        } else if (reader->grouping_line == 0) {
            reader->grouping_line = reader->line;
        }
    } else if (reader->point_line == 0 && strchr(cell, '.')) {
        reader->point_line = reader->line;
    }
    reader->whole_below |= reader->array->dimensions[0] > 0 && !strpbrk(cell, ".,eE");
    if (!cell[0]) {
        return fail(error, "it is empty");
    }
    if (comma && !table_plain_number(cell, false, error)) {
        return false;
    }
    return array_read_number(cell, value) || fail(error, "'%.40s' is not a number", cell);
}

static bool counts_from_zero(char *const *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(cells[i], text_real((double)i).text) != 0) {
            return false;
        }
    }
    return true;
}

static bool add_row(Reader *reader, char **cells, size_t count, Error *error) {
    Array *array = reader->array;
    for (size_t i = 0; i + reader->named < min_size(reader->margin, count); i++) {
        if (cells[i][0]) {
            return fail(error, "'%.40s' stands to the left of the matrix", cells[i]);
        }
    }
    const size_t columns = count - min_size(reader->margin, count);
    if (array->dimensions[0] == 0) {
        array->dimensions[1] = columns;
        reader->first_line = reader->line;
        reader->counted = columns > 1 && counts_from_zero(cells + reader->margin, columns);
    }
    if (columns != array->dimensions[1] || columns == 0) {
        return fail(error, "the row has %zu values, and that on line %zu has %zu", columns,
                    reader->first_line, array->dimensions[1]);
    }
    double *values = grow(array->data, array->dimensions[0], columns * sizeof *values, error);
    if (!values) {
        return false;
    }
    array->data = values;
    for (size_t i = 0; i < columns; i++) {
        if (!read_cell(reader, cells[reader->margin + i], &values[array->count + i], error)) {
            return fail(error, "column %zu: %s", reader->margin + i + 1, error->message);
        }
    }
    array->dimensions[0]++;
    array->count += columns;
    return true;
}

static size_t count_empty(char *const *cells) {
    size_t empty = 0;
    while (!cells[empty][0]) {
        empty++;
    }
    return empty;
}

static bool has_values(char *const *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (is_value(cells[i])) {
            return true;
        }
    }
    return false;
}

// Whether a row that comes before any numbers is a title or a header. If not, it sets the margin.
static bool take_heading(Reader *reader, char *const *cells, size_t count) {
    const size_t empty = count_empty(cells);
    if (!has_values(cells, count) ||
        (empty == 1 && reader->corner != 1 && counts_from_zero(cells + 1, count - 1))) {
        reader->corner = empty;
        reader->heading_cells = count;
        return true;
    }
    // pandas and R leave the cell above the rows' names empty.
    reader->has_index = reader->corner == empty + 1 && reader->heading_cells == count;
    reader->named = reader->has_index || !is_value(cells[empty]);
    reader->margin = empty + reader->named;
    return false;
}

static bool take_row(Reader *reader, Error *error) {
    char **cells = reader->records.cells;
    size_t count = 0;
    for (size_t i = 0; i < reader->records.count; i++) {
        cells[i] = text_trim(cells[i]);
        count = cells[i][0] ? i + 1 : count;
    }
    if (count == 0 || (reader->array->dimensions[0] == 0 && take_heading(reader, cells, count))) {
        return true;
    }
    if (reader->named && count >= reader->margin) {
        const char *name = cells[reader->margin - 1];
        if (!reader->has_index && is_value(name)) {
            return fail(error, "the row starts with a number, and that on line %zu with text",
                        reader->first_line);
        }
        if (!table_refuse_summary(name, error)) {
            return false;
        }
    }
    return add_row(reader, cells, count, error);
}

// What only the whole file can tell.
static bool settle_doubts(Reader *reader, Error *error) {
    if (reader->grouping_line > 0 && !reader->decimal_comma) {
        reader->line = reader->grouping_line;
        return fail(error, "a comma before three digits may be a decimal or a thousands comma; "
                           "use a point or none");
    }
    if (reader->decimal_comma && reader->point_line > 0) {
        reader->line = reader->point_line;
        return fail(error, "a number has a point, and others have decimal commas");
    }
    reader->line = reader->first_line;
    return !reader->counted || reader->whole_below || reader->array->dimensions[0] == 1 ||
           fail(error, "the row 0, 1, ... may be pandas' header; remove it, or start it with 0.0");
}

static bool read_rows(Reader *reader, Error *error) {
    while (records_more(&reader->records)) {
        reader->line = reader->records.line;
        if (is_comment(reader->records.rest)) {
            records_skip_line(&reader->records);
        } else if (!records_next(&reader->records, error) || !take_row(reader, error)) {
            return false;
        }
    }
    return settle_doubts(reader, error);
}

bool csv_matrix_parse(const char *name, const char *text, Array *array, Error *error) {
    *array = (Array){.kind = ELEMENT_FLOAT, .element_bytes = sizeof(double), .rank = 2};
    Reader reader = {.array = array};
    records_open(&reader.records, text, delimiter_of(text));
    const bool ok =
        read_rows(&reader, error) || fail(error, "%s:%zu: %s", name, reader.line, error->message);
    records_close(&reader.records);
    return ok && (array->count > 0 || fail(error, "%s holds no numbers", name));
}
