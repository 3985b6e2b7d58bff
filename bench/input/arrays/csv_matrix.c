#include "input/arrays/csv_matrix.h"

#include "input/arrays/first_row.h"
#include "input/comments.h"
#include "input/decimal_marks.h"
#include "input/table_header.h"
#include "support/number_text.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MINUS_SIGN "\xe2\x88\x92" // as typeset
#define INDEX_NAMES "id index idx row unnamed:0"

// How the file uses points, or commas.
typedef struct {
    bool decimal;      // in some number it can be nothing else
    size_t doubt_line; // the first where it may as well group thousands
} MarkUse;

typedef struct {
    Records records;
    Array *array;
    size_t line; // of the row at hand
    bool quoted; // its first cell is
    MarkUse points, commas;
    size_t corner, heading_cells; // the last heading's cells: the empty ones at its start, and all
    bool heads_index;             // its first name is one such as "id"
    ColumnName last_name;         // and this is its last
    size_t margin;                // cells before a row's numbers: empty ones, then its name
    bool named, has_index;        // rows have names; and these may be numbers
    size_t first_line;            // of numbers
    size_t start;                 // its first, as a whole number
    bool row_counts;              // that line counts on from there
    bool column_counts;           // so does the first column
    bool whole_below;             // a later line has a number in digits alone
    bool has_fractions;           // some number is not in digits alone
    const char *row_text;         // where the row at hand starts
    PlacedNumber joined;          // the first row, while each row's two cells may be one number
    FirstRow first_row;
    LineSet headings, comments; // that were skipped; the comments look like rows
} Reader;

// What programs write where a cell has no value. It must not pass for a heading or a name.
static bool is_gap(const char *cell) {
    return text_is_among(cell, "na n/a null none") ||
           strncmp(cell, "Err:5", strlen("Err:5")) == 0 || starts_with_sheet_error(cell, '\n');
}

static bool is_comment(const char *line) {
    line += strspn(line, " \t");
    line += *line == '"';
    return *line == '#' || *line == '%' || strncmp(line, "```", 3) == 0;
}

// Like a number, though it may turn out to be a bad one.
static bool is_value(const char *cell) {
    double value = 0;
    const char *digits = cell + strspn(cell, "+-.,(" MINUS_SIGN);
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

static void note_mark(Reader *reader, const char *cell) {
    const char *mark = strpbrk(cell, ".,");
    if (!mark) {
        return;
    }
    MarkUse *use = *mark == '.' ? &reader->points : &reader->commas;
    if (!number_is_ambiguous(cell)) {
        use->decimal = true;
    } else if (use->doubt_line == 0) {
        use->doubt_line = reader->line;
    }
}

static bool read_cell(Reader *reader, char *cell, double *value, Error *error) {
    if (!cell[0]) {
        return fail(error, "it is empty");
    }
    if (strncmp(cell, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        cell += strlen(MINUS_SIGN) - 1;
        *cell = '-';
    }
    // Between other delimiters, a space may as well part two numbers.
    if (strchr(cell, ' ') && reader->records.delimiter != ';' && !strchr(cell, ',')) {
        return fail(error, "'%.40s' is not a number", cell);
    }
    number_ungroup(cell);
    note_mark(reader, cell);
    const bool whole = !strpbrk(cell, ".,eE");
    reader->whole_below |= whole && reader->array->dimensions[0] > 0;
    reader->has_fractions |= !whole;
    return table_plain_number(cell, false, error) &&
           (array_read_number(cell, value) || fail(error, "'%.40s' is not a number", cell));
}

static bool counts_from(size_t first, char *const *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(cells[i], text_whole(first + i).text) != 0) {
            return false;
        }
    }
    return true;
}

// No program writes 05, but 0,05 and 1,024 leave such cells when they are cut at their commas.
static bool check_uncut(const Reader *reader, const char *cell, Error *error) {
    return reader->records.delimiter != ',' || cell[0] != '0' || !isdigit((unsigned char)cell[1]) ||
           fail(error,
                "'%.40s' seems to be the end of a number with a comma in it; save the numbers "
                "without grouping, and with decimal points",
                cell);
}

// As 1,5 and 1,234.5 may be. Quotes or a space would have kept the two apart.
static bool may_be_one_number(const Reader *reader, char *const *cells, Word *joined) {
    text_format(joined->text, sizeof joined->text, "%s,%s", cells[0], cells[1]);
    const size_t row_length = (size_t)(reader->records.rest - reader->row_text);
    Word plain = *joined;
    Error ignored;
    double value = 0;
    return memmem(reader->row_text, row_length, joined->text, strlen(joined->text)) &&
           table_plain_number(plain.text, false, &ignored) && array_read_number(plain.text, &value);
}

static bool add_row(Reader *reader, char **cells, size_t count, Error *error) {
    Array *array = reader->array;
    for (size_t i = 0; i + reader->named < min_size(reader->margin, count); i++) {
        if (cells[i][0]) {
            return fail(
                error, "'%.40s' stands to the left of the matrix: in line %zu, column %zu is empty",
                cells[i], reader->first_line, i + 1);
        }
    }
    const size_t columns = count - min_size(reader->margin, count);
    if (array->dimensions[0] == 0) {
        array->dimensions[1] = columns;
        reader->first_line = reader->line;
        reader->start = columns > 0 ? strtoull(cells[reader->margin], NULL, 10) : 0;
        reader->row_counts = counts_from(reader->start, cells + reader->margin, columns);
        reader->column_counts = columns > 1;
        first_row_see_cells(&reader->first_row, cells + reader->margin, columns);
    }
    if (columns != array->dimensions[1] || columns == 0) {
        return fail(error, "the row has %zu values, and that on line %zu has %zu", columns,
                    reader->first_line, array->dimensions[1]);
    }
    if (array->count + columns > MOST_ARRAY_ELEMENTS) {
        return fail(error, "a matrix may have at most %zu elements", MOST_ARRAY_ELEMENTS);
    }
    if (columns == 2 && (array->count == 0 || reader->joined.line > 0)) {
        Word joined;
        if (may_be_one_number(reader, cells + reader->margin, &joined)) {
            placed_number_keep_first(&reader->joined, joined.text, reader->line);
        } else {
            reader->joined.line = 0;
        }
    }
    double *values = grow(array->data, array->dimensions[0], columns * sizeof *values, error);
    if (!values) {
        return false;
    }
    array->data = values;
    for (size_t i = 0; i < columns; i++) {
        char *cell = cells[reader->margin + i];
        if ((i > 0 && !check_uncut(reader, cell, error)) ||
            !read_cell(reader, cell, &values[array->count + i], error)) {
            return fail(error, "column %zu: %s", reader->margin + i + 1, error->message);
        }
    }
    reader->column_counts &=
        counts_from(reader->start + array->dimensions[0], cells + reader->margin, 1);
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
        (empty == 1 && reader->corner != 1 && counts_from(0, cells + 1, count - 1))) {
        reader->corner = empty;
        reader->heading_cells = count;
        reader->heads_index = text_is_among(column_key(cells[empty]).text, INDEX_NAMES);
        text_copy(reader->last_name.text, sizeof reader->last_name.text, cells[count - 1]);
        return true;
    }
    // pandas and R leave the cell above the rows' names empty; R's write.table leaves it out.
    reader->has_index =
        (reader->corner + reader->heads_index == empty + 1 && reader->heading_cells == count) ||
        (count > 2 && reader->heading_cells == count - 1 && strcmp(cells[0], "1") == 0 &&
         reader->quoted);
    reader->named = reader->has_index || !is_value(cells[empty]);
    reader->margin = empty + reader->named;
    return false;
}

static bool take_row(Reader *reader, Error *error) {
    char **cells = reader->records.cells;
    size_t count = 0;
    records_drop_comment(&reader->records);
    for (size_t i = 0; i < reader->records.count; i++) {
        cells[i] = text_trim(cells[i]);
        count = cells[i][0] ? i + 1 : count;
    }
    if (count == 0) {
        return true;
    }
    if (reader->array->dimensions[0] == 0 && take_heading(reader, cells, count)) {
        line_set_add(&reader->headings, reader->line);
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
        first_row_see_name(&reader->first_row, name);
    }
    return add_row(reader, cells, count, error);
}

// ---- What only the whole file can tell ----

static bool check_marks(Reader *reader, Error *error) {
    const bool commas_unclear =
        reader->commas.doubt_line > 0 && (!reader->commas.decimal || reader->points.decimal);
    // Semicolons come from the countries where points group thousands.
    const bool points_may_group =
        reader->commas.decimal || (reader->records.delimiter == ';' && !reader->points.decimal);
    if (commas_unclear || (reader->points.doubt_line > 0 && points_may_group)) {
        reader->line = commas_unclear ? reader->commas.doubt_line : reader->points.doubt_line;
        return fail(error,
                    "a %s before three digits may mark decimals or thousands; save the "
                    "numbers without grouping, and with decimal points",
                    commas_unclear ? "comma" : "point");
    }
    return true;
}

// Whether all that was read belongs to the matrix.
static bool check_edges(Reader *reader, Error *error) {
    const size_t rows = reader->array->dimensions[0];
    const size_t columns = reader->array->dimensions[1];
    const size_t width = reader->margin + columns;
    const bool has_header = reader->heading_cells == width;
    reader->line = reader->first_line;
    if (reader->heading_cells > width && reader->records.delimiter != ' ') {
        return fail(error, "column %zu has a heading and no values", width + 1);
    }
    if (has_header && reader->corner > reader->margin) {
        return fail(error, "column %zu has values and no heading; remove it, or give it one",
                    reader->corner);
    }
    if (reader->row_counts && rows > 1 && (!has_header || width == 1) &&
        (reader->start == 0 ? columns > 2 || !reader->whole_below
                            : columns > 2 && !reader->whole_below)) {
        return fail(error,
                    "the row may only number the columns, as pandas' header does; remove it, or "
                    "start it with %zu.0",
                    reader->start);
    }
    if (reader->column_counts && rows > 2 && (reader->heading_cells > 0 || reader->has_fractions)) {
        return fail(
            error,
            "column %zu may only number the rows; remove it, or write .0 after its first number",
            reader->margin + 1);
    }
    return !has_header || columns == 1 || table_refuse_summary(reader->last_name.text, error);
}

static bool read_line(Reader *reader, Error *error) {
    Records *records = &reader->records;
    const char *line = records->rest;
    if (starts_with_sheet_error(line, records->delimiter)) {
        const char stops[] = {records->delimiter, '\n', '\0'};
        line += strspn(line, " ");
        return fail(error, "'%.*s' is a spreadsheet's error, not a number",
                    (int)strcspn(line, stops), line);
    }
    if (!is_comment(line) && !(reader->line == 1 && records_is_hint(line))) {
        return records_next(records, error) && take_row(reader, error);
    }
    if (comment_resembles_row(line, records->delimiter, reader->array->dimensions[1])) {
        line_set_add(&reader->comments, reader->line);
    }
    records_skip_line(records);
    return true;
}

static bool read_rows(Reader *reader, Error *error) {
    while (records_more(&reader->records)) {
        reader->line = reader->records.line;
        reader->row_text = reader->records.rest;
        reader->quoted = *reader->records.rest == '"';
        if (!read_line(reader, error)) {
            return false;
        }
    }
    return reader->array->count == 0 || (check_marks(reader, error) && check_edges(reader, error));
}

static bool note_what_was_left(const Reader *reader, const char *name, Notes *notes, Error *error) {
    return notes_add_skipped(notes, name, &reader->headings, &reader->comments, error) &&
           (!reader->named ||
            notes_add(notes, error,
                      "%s: column %zu, which starts with '%s', is skipped as the rows' names", name,
                      reader->margin, reader->first_row.name.text));
}

static bool note_assumptions(const Reader *reader, const char *name, Notes *notes, Error *error) {
    const size_t rows = reader->array->dimensions[0];
    const size_t columns = reader->array->dimensions[1];
    const double *values = reader->array->data;
    const size_t width = reader->margin + columns;
    const bool has_header = reader->heading_cells == width && width > 1;
    // A header counts from 0 or 1. One from 1 that the next row continues is hardly a header.
    if (reader->row_counts && rows > 1 && !has_header &&
        (reader->start == 0 || (reader->start == 1 && values[columns] != (double)columns + 1)) &&
        !notes_add(notes, error, "%s:%zu: this row is read as data; if it is a header, remove it",
                   name, reader->first_line)) {
        return false;
    }
    if (reader->column_counts && reader->start <= 1 && rows > reader->start + 1 &&
        !notes_add(notes, error,
                   "%s: column %zu is read as data; if it only numbers the rows, remove it", name,
                   reader->margin + 1)) {
        return false;
    }
    return reader->joined.line == 0 || has_header ||
           notes_add(notes, error,
                     "%s:%zu: '%s' is read as two columns; if each row is one number, write it "
                     "with a decimal point and no comma",
                     name, reader->joined.line, reader->joined.text.text);
}

bool csv_matrix_parse(const char *name, const char *text, Array *array, Notes *notes,
                      Error *error) {
    *array = (Array){.kind = ELEMENT_FLOAT, .element_bytes = sizeof(double), .rank = 2};
    Reader reader = {.array = array};
    records_open(&reader.records, text, delimiter_of(text));
    const bool ok = read_rows(&reader, error);
    records_close(&reader.records);
    if (!ok) {
        return fail(error, "%s:%zu: %s", name, reader.line, error->message);
    }
    if (array->count == 0) {
        return fail(error, "%s holds no numbers", name);
    }
    FirstRow *first = &reader.first_row;
    first->line = reader.first_line;
    first->has_header = reader.heading_cells >= array->dimensions[1] + reader.margin - reader.named;
    first->has_whole_below = reader.whole_below;
    return note_what_was_left(&reader, name, notes, error) &&
           note_assumptions(&reader, name, notes, error) &&
           first_row_check(first, array, name, notes, error);
}
