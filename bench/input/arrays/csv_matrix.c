#include "input/arrays/csv_matrix.h"

#include "input/arrays/matrix_edges.h"
#include "input/decimal_marks.h"
#include "input/records.h"
#include "support/number_text.h"

#include <ctype.h>
#include <string.h>

#define MINUS_SIGN "\xe2\x88\x92" // as typeset
#define INDEX_NAMES "id index idx row unnamed:0"

typedef struct {
    CsvRecords records;
    Array *array;
    size_t line;      // that an error is about
    bool heads_index; // the last heading's first name is one such as "id"
    bool has_index;   // rows have names, which may be numbers
    DecimalMarks marks;
    PlacedNumber pair; // the first row, for as long as each row's two cells may be one number
    MatrixEdges edges;
    SkippedLines skipped;
} MatrixParser;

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
            const char *found = ";\t,";
            while (*found && !memchr(line, *found, length)) {
                found++;
            }
            if (*found && strspn(line, "0123456789+-.eE \t,;\"") >= length) {
                of_numbers = *found;
            }
            of_last = (char)(*found ? *found : of_numbers);
        }
        line += length;
    }
    return of_last;
}

static bool read_cell(MatrixParser *parser, char *cell, size_t column, Error *error) {
    const char delimiter = parser->records.delimiter;
    if (!cell[0]) {
        return fail(error, "it is empty");
    }
    // No program writes 05, but 0,05 and 1,024 leave such cells when they are cut at their commas.
    if (column > 0 && delimiter == ',' && cell[0] == '0' && isdigit((unsigned char)cell[1])) {
        return fail(error,
                    "'%.40s' seems to be the end of a number with a comma in it; save the numbers "
                    "without grouping, and with decimal points",
                    cell);
    }
    if (strncmp(cell, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        cell += strlen(MINUS_SIGN) - 1;
        *cell = '-';
    }
    // Between other delimiters, a space may as well part two numbers.
    if (strchr(cell, ' ') && delimiter != ';' && !strchr(cell, ',')) {
        return fail(error, "'%.40s' is not a number", cell);
    }
    number_ungroup(cell);
    decimal_marks_count(&parser->marks, cell, parser->line);
    const bool whole = !strpbrk(cell, ".,eE");
    parser->edges.has_whole_below |= whole && parser->array->dimensions[0] > 0;
    parser->edges.has_fractions |= !whole;
    parser->edges.has_fraction_in_first_column |= !whole && column == 0;
    double *value = (double *)parser->array->data + parser->array->count++;
    return table_plain_number(cell, false, error) &&
           (array_read_number(cell, value) || fail(error, "'%.40s' is not a number", cell));
}

// One column of numbers such as 1,5 or 1,234.5 looks like two.
static void see_pair(MatrixParser *parser, char *const *cells) {
    Word pair;
    const bool is_pair = records_have_pair(&parser->records, cells, &pair);
    placed_number_keep_first(&parser->pair, pair.text, parser->line);
    Error ignored;
    double value = 0;
    if (!is_pair || !table_plain_number(pair.text, false, &ignored) ||
        !array_read_number(pair.text, &value)) {
        parser->pair.line = 0;
    }
}

static bool add_row(MatrixParser *parser, char **cells, size_t count, Error *error) {
    Array *array = parser->array;
    MatrixEdges *edges = &parser->edges;
    const size_t margin = min_size(edges->margin, count);
    const size_t columns = count - margin;
    for (size_t i = 0; i + edges->named < margin; i++) {
        if (cells[i][0]) {
            return fail(
                error, "'%.40s' stands to the left of the matrix: in line %zu, column %zu is empty",
                cells[i], edges->line, i + 1);
        }
    }
    if (array->count == 0) {
        array->dimensions[1] = columns;
        edges->line = parser->line;
        matrix_edges_see_first_row(edges, cells + margin, columns);
    }
    if (columns != array->dimensions[1] || columns == 0) {
        return fail(error, "the row has %zu values, and that on line %zu has %zu", columns,
                    edges->line, array->dimensions[1]);
    }
    if (array->count + columns > MOST_ARRAY_ELEMENTS) {
        return fail(error, "a matrix may have at most %zu elements", MOST_ARRAY_ELEMENTS);
    }
    if (columns == 2 && (array->count == 0 || parser->pair.line > 0)) {
        see_pair(parser, cells + margin);
    }
    double *values = grow(array->data, array->dimensions[0], columns * sizeof *values, error);
    if (!values) {
        return false;
    }
    array->data = values;
    for (size_t i = 0; i < columns; i++) {
        if (!read_cell(parser, cells[margin + i], i, error)) {
            return fail(error, "column %zu: %s", margin + i + 1, error->message);
        }
    }
    array->dimensions[0]++;
    return true;
}

// Whether a row that comes before any numbers is a title or a header. If not, it sets the margin.
static bool take_heading(MatrixParser *parser, char *const *cells, size_t count) {
    MatrixEdges *edges = &parser->edges;
    size_t empty = 0;
    bool has_value = false;
    bool is_pandas_header = edges->corner != 1; // an empty cell, then 0, 1, 2 and so on
    for (size_t i = 0; i < count; i++) {
        empty += i == empty && !cells[i][0];
        has_value |= is_value(cells[i]);
        is_pandas_header &= strcmp(cells[i], i == 0 ? "" : text_whole(i - 1).text) == 0;
    }
    if (!has_value || is_pandas_header) {
        edges->corner = empty;
        edges->heading_cells = count;
        parser->heads_index = text_is_among(column_key(cells[empty]).text, INDEX_NAMES);
        text_copy(edges->last_heading.text, sizeof(ColumnName), cells[count - 1]);
        return true;
    }
    // pandas and R leave the cell above the rows' names empty; R's write.table leaves it out.
    parser->has_index =
        (edges->corner + parser->heads_index == empty + 1 && edges->heading_cells == count) ||
        (count > 2 && edges->heading_cells == count - 1 && strcmp(cells[0], "1") == 0 &&
         *parser->records.row == '"');
    edges->named = parser->has_index || !is_value(cells[empty]);
    edges->margin = empty + edges->named;
    return false;
}

static bool take_row(MatrixParser *parser, Error *error) {
    MatrixEdges *edges = &parser->edges;
    char **cells = parser->records.cells;
    size_t count = 0;
    records_drop_comment(&parser->records);
    for (size_t i = 0; i < parser->records.count; i++) {
        cells[i] = text_trim(cells[i]);
        count = cells[i][0] ? i + 1 : count;
    }
    if (count == 0) {
        return true;
    }
    if (parser->array->count == 0 && take_heading(parser, cells, count)) {
        line_set_add(&parser->skipped.titles, parser->line);
        return true;
    }
    if (edges->named && count >= edges->margin) {
        const char *name = cells[edges->margin - 1];
        if (!parser->has_index && is_value(name)) {
            return fail(error, "the row starts with a number, and that on line %zu with text",
                        edges->line);
        }
        if (!table_refuse_summary(name, error)) {
            return false;
        }
        matrix_edges_see_name(edges, name);
    }
    return add_row(parser, cells, count, error);
}

static bool read_line(MatrixParser *parser, Error *error) {
    CsvRecords *records = &parser->records;
    const char *line = records->rest;
    parser->line = records->line;
    if (starts_with_sheet_error(line, records->delimiter)) {
        line += strspn(line, " ");
        return fail(error, "'%.*s' is a spreadsheet's error, not a number",
                    (int)cell_length(line, records->delimiter), line);
    }
    if (!is_comment(line) && !(parser->line == 1 && records_is_hint(line))) {
        return records_next(records, error) && take_row(parser, error);
    }
    if (comment_resembles_row(line, records->delimiter, parser->array->dimensions[1])) {
        line_set_add(&parser->skipped.comments, parser->line);
    }
    records_skip_line(records);
    return true;
}

// What only the whole file can tell.
static bool check_whole(MatrixParser *parser, const char *name, Notes *notes, Error *error) {
    const DecimalMarks *marks = &parser->marks;
    const MatrixEdges *edges = &parser->edges;
    const char delimiter = parser->records.delimiter;
    const bool commas_unclear =
        marks->unclear_comma.line > 0 && (!marks->has_comma || marks->has_point);
    // Semicolons come from the countries where points group thousands.
    const bool points_may_group = marks->has_comma || (delimiter == ';' && !marks->has_point);
    if (commas_unclear || (marks->unclear_point.line > 0 && points_may_group)) {
        parser->line = commas_unclear ? marks->unclear_comma.line : marks->unclear_point.line;
        return fail(error,
                    "a %s before three digits may mark decimals or thousands; save the "
                    "numbers without grouping, and with decimal points",
                    commas_unclear ? "comma" : "point");
    }
    const size_t width = edges->margin + parser->array->dimensions[1];
    parser->line = edges->line;
    if (edges->heading_cells > width && delimiter != ' ') {
        return fail(error, "column %zu has a heading and no values", width + 1);
    }
    return notes_add_skipped(notes, name, &parser->skipped, error) &&
           matrix_edges_check(edges, parser->array, name, notes, error) &&
           (parser->pair.line == 0 || edges->heading_cells == width ||
            notes_add(notes, error,
                      "%s:%zu: '%s' is read as two columns; if each row is one number, write it "
                      "with a decimal point and no comma",
                      name, parser->pair.line, parser->pair.text.text));
}

bool csv_matrix_parse(const char *name, const char *text, Array *array, Notes *notes,
                      Error *error) {
    *array = (Array){.kind = ELEMENT_FLOAT, .element_bytes = sizeof(double), .rank = 2};
    MatrixParser parser = {.array = array};
    records_open(&parser.records, text, delimiter_of(text));
    bool ok = true;
    while (ok && records_more(&parser.records)) {
        ok = read_line(&parser, error);
    }
    records_close(&parser.records);
    if (ok && array->count == 0) {
        return fail(error, "%s holds no numbers", name);
    }
    return (ok && check_whole(&parser, name, notes, error)) ||
           fail(error, "%s:%zu: %s", name, parser.line, error->message);
}
