#include "input/table.h"

#include "input/comments.h"
#include "input/cut_numbers.h"
#include "input/table_header.h"
#include "support/number_text.h"
#include "support/text.h"

#include <string.h>
#include <strings.h>

#define DELIMITERS ",;\t|"

enum {
    HEADER_SEARCH_LINES = 1000
};

typedef struct {
    const char *name, *text;
    const TableReader *reader;
    const HeaderRules *rules; // may be NULL
    Records records;
    Header header;
    bool past_titles;    // so the search for a header, which starts at the top, is not made again
    size_t named_header; // the line of the latest whose other columns were looked at
    CutNumbers cuts;
    LineSet titles, comments; // that were skipped; the comments look like rows
    ColumnList ignored;
    bool is_unheaded[MOST_TABLE_COLUMNS]; // the column has a filled cell, and no heading
} Table;

static bool at_line(const Table *table, size_t line, Error *error) {
    if (error->status == STATUS_OUT_OF_MEMORY) {
        return fail(error, "%s:%zu: there is not enough memory for so many rows", table->name,
                    line);
    }
    return fail(error, "%s:%zu: %s", table->name, line, error->message);
}

static void move_to(Records *records, const char *place, size_t line) {
    records->rest = place;
    records->line = line;
}

// ---- Rows ----

// "#1 layer,gemm,..." is a row whose first column is a label. A comment has a space after its #,
// or no second cell.
static bool is_comment(const char *line, const Header *header) {
    const char stops[] = {header->delimiter, '\n', '\0'};
    line += strspn(line, " ");
    return line[0] == '#' && (line[1] == ' ' || header->starts_plain ||
                              line[strcspn(line, stops)] != header->delimiter);
}

static bool skip_comment(Table *table, Error *error) {
    Records *records = &table->records;
    const Header *header = &table->header;
    const char *line = records->rest + strspn(records->rest, " ");
    const char stops[] = {header->delimiter, '\n', '\0'};
    if (starts_with_sheet_error(line, header->delimiter)) {
        return fail(error,
                    "%s:%zu: '%.*s' is a spreadsheet's error; mend the cell, or remove the row",
                    table->name, records->line, (int)strcspn(line, stops), line);
    }
    if (comment_resembles_row(line, header->delimiter, header->width)) {
        line_set_add(&table->comments, records->line);
    }
    records_skip_line(records);
    return true;
}

static size_t count_used(const Records *records, const char *blanks) {
    size_t used = records->count;
    while (used > 0 && !records->cells[used - 1][strspn(records->cells[used - 1], blanks)]) {
        used--;
    }
    return used;
}

// An empty row, or one of Markdown's rules and fences.
static bool is_blank(const Records *records) {
    return count_used(records, " \t-=:`") == 0;
}

static bool check_width(const Records *records, const Header *header, Error *error) {
    const size_t used = count_used(records, " \t");
    if (used > MOST_TABLE_COLUMNS) {
        return fail(error, "the row has more than the limit of %d columns", MOST_TABLE_COLUMNS);
    }
    if (used > header->width) {
        return fail(error,
                    "the row has %zu cells and the header %zu; a cell with a '%c' needs quotes",
                    used, header->width, header->delimiter);
    }
    return header->delimiter != ' ' || used == header->width ||
           fail(error,
                "the row has %zu cells and the header %zu; between spaces, none may be empty", used,
                header->width);
}

// People who line up columns with tabs use fewer after a long cell. A spreadsheet fills each row.
static bool check_lined_up(const Records *records, const Header *header, Error *error) {
    for (size_t i = 0; !header->is_own && records->count < header->width && i < records->count;
         i++) {
        if (header->is_gap[i] && records->cells[i][0]) {
            return fail(error,
                        "'%.40s' stands under no name, and the row is shorter than the header; put "
                        "one delimiter between cells",
                        records->cells[i]);
        }
    }
    return true;
}

static bool take_row(Table *table, size_t line, Error *error) {
    Records *records = &table->records;
    if (table->reader->line) {
        *table->reader->line = line;
    }
    if (!table->header.is_own) {
        records_drop_comment(records);
    }
    char empty[] = "";
    char *cells[MOST_TABLE_COLUMNS];
    for (size_t i = 0; i < table->reader->count; i++) {
        const size_t place = table->header.places[i];
        if (place == NO_COLUMN) {
            cells[i] = NULL;
        } else {
            cells[i] = place < records->count ? records->cells[place] : empty;
        }
    }
    return check_width(records, &table->header, error) &&
           check_lined_up(records, &table->header, error) &&
           table->reader->take_row(table->reader->context, cells, error);
}

// ---- Headers ----

static bool check_header(Table *table, Error *error) {
    const Header *header = &table->header;
    const bool sound = (!header->repeated ||
                        fail(error, "the header names the column %s twice", header->repeated)) &&
                       check_width(&table->records, header, error);
    return sound || at_line(table, header->line, error);
}

// Only where there is no other is a header looked for between spaces, or in a comment as NumPy
// writes it.
static bool search_header(Table *table, bool last_resort, size_t least_known) {
    Records *records = &table->records;
    for (move_to(records, table->text, 1);
         records_more(records) && records->line <= HEADER_SEARCH_LINES;
         records_skip_line(records)) {
        const char *start = records->rest;
        const size_t line = records->line;
        records->rest += last_resort ? strspn(records->rest, "# ") : 0;
        if (strncmp(records->rest, "# ", 2) != 0 &&
            header_take(records, last_resort ? DELIMITERS " " : DELIMITERS, table->reader,
                        table->rules, &table->header) &&
            table->header.known_count >= least_known) {
            return true;
        }
        move_to(records, start, line);
    }
    return false;
}

static bool refuse_headless(const Table *table, Error *error) {
    const TableReader *reader = table->reader;
    char wanted[256] = "";
    for (size_t i = 0; i < reader->required; i++) {
        text_append(wanted, sizeof wanted, "%s%s", i > 0 ? " and " : "", reader->names[i]);
    }
    return fail(error, "%s: it is not %s: no header%s has the column%s %s", table->name,
                reader->kind, records_more(&table->records) ? " in its first 1,000 lines" : "",
                table->rules || reader->required > 1 ? "s" : "",
                table->rules ? table->rules->wanted : wanted);
}

// Sorting a sheet may move the header down. The rows above it must not pass for a title.
// No title looks like a row of our own files, so those are kept; one may look like a row of sizes.
static bool check_above_header(Table *table, Error *error) {
    Records *records = &table->records;
    const char *below = records->rest;
    const size_t line_below = records->line;
    table->titles = table->comments = (LineSet){.count = 0};
    for (move_to(records, table->text, 1); records->line < table->header.line;) {
        const char *start = records->rest;
        const size_t line = records->line;
        if (is_comment(start, &table->header)) {
            if (!skip_comment(table, error)) {
                return false;
            }
            continue;
        }
        const bool read = records_next(records, error);
        const bool says_nothing = (read && is_blank(records)) || records_is_hint(start);
        const bool is_row = read && !says_nothing && take_row(table, line, error);
        if (is_row && !table->header.is_own) {
            return fail(error, "%s:%zu: this row stands above the header, which is in line %zu",
                        table->name, line, table->header.line);
        }
        if (!is_row && !says_nothing) {
            line_set_add(&table->titles, line);
        }
        if (!is_row) {
            move_to(records, start, line);
            records_skip_line(records);
        }
    }
    move_to(records, below, line_below);
    return true;
}

static bool check_other_names(Table *table, Error *error) {
    const Header *header = &table->header;
    for (size_t i = 0; table->named_header != header->line && i < header->other_count; i++) {
        if (!table->rules) {
            column_list_add(&table->ignored, header->others[i].text);
        } else if (!table->rules->take_other(table->reader->context, header->others[i].text,
                                             error)) {
            return at_line(table, header->line, error);
        }
    }
    table->named_header = header->line;
    return true;
}

static bool check_other_cells(Table *table, size_t line, Error *error) {
    const Header *header = &table->header;
    const Records *records = &table->records;
    for (size_t i = 0; i < min_size(records->count, header->width); i++) {
        table->is_unheaded[i] |= header->is_unnamed[i] && text_trim(records->cells[i])[0];
    }
    for (size_t i = 0; table->rules && i < header->other_count; i++) {
        const size_t place = header->other_places[i];
        if (place < records->count &&
            !table->rules->check_other(table->reader->context, header->others[i].text,
                                       text_trim(records->cells[place]), error)) {
            return at_line(table, line, error);
        }
    }
    return true;
}

// ---- The whole ----

static void warn(const Table *table, size_t line, const char *words) {
    Error warning;
    error_set(&warning, STATUS_ERROR, "%s:%zu: %s", table->name, line, words);
    table->reader->warn(&warning);
}

// After a row that could not be taken, whose fault is in `error`.
static bool take_further_header(Table *table, Error *error) {
    Records *records = &table->records;
    Header *header = &table->header;
    const size_t line = records->line;
    const bool may_be_title = !table->past_titles && header->known_count == 1; // such as "Shapes"
    // Files joined with `cat` have further headers, perhaps with other columns.
    const char *delimiters = records->delimiter == ' ' ? " " : DELIMITERS;
    if (header_take(records, delimiters, table->reader, table->rules, header) &&
        (header->known_count > 1 || header->other_count == 0)) {
        return check_header(table, error);
    }
    table->past_titles = true;
    return may_be_title && search_header(table, false, 2)
               ? check_header(table, error) && check_above_header(table, error)
               : at_line(table, line, error);
}

static bool read_row(Table *table, Error *error) {
    Records *records = &table->records;
    const char *start = records->rest;
    const size_t line = records->line;
    const bool read = records_next(records, error);
    const bool may_be_cut =
        table->reader->warn && !records_more(records) && records->rest[-1] != '\n';
    if (may_be_cut && (!read || records->count < table->header.width)) {
        warn(table, line, "the last row is cut off, and is skipped");
        return true;
    }
    if (read && is_blank(records)) {
        return true;
    }
    if (read && take_row(table, line, error)) {
        table->past_titles = true;
        cut_numbers_see(&table->cuts, records, &table->header, start, line);
        if (may_be_cut) {
            warn(table, line, "the last row has no line end, so its last cell may be cut off");
        }
        return check_other_names(table, error) && check_other_cells(table, line, error);
    }
    move_to(records, start, line);
    return take_further_header(table, error);
}

static bool note_what_was_left(const Table *table, Error *error) {
    const TableReader *reader = table->reader;
    if (reader->notes) {
        for (size_t i = 0; i < MOST_TABLE_COLUMNS; i++) {
            if (table->is_unheaded[i] &&
                !notes_add(reader->notes, error, "%s: column %zu has no heading, and is ignored",
                           table->name, i + 1)) {
                return false;
            }
        }
        return notes_add_skipped(reader->notes, table->name, &table->titles, &table->comments,
                                 error) &&
               notes_add_ignored(reader->notes, table->name, &table->ignored, error);
    }
    Notes notes = {.count = 0};
    const bool ok = notes_add_skipped(&notes, table->name, &table->titles, &table->comments, error);
    for (size_t i = 0; reader->warn && i < notes.count; i++) {
        Error warning;
        error_set(&warning, STATUS_ERROR, "%s", notes.lines[i]);
        reader->warn(&warning);
    }
    notes_free(&notes);
    return ok;
}

bool table_read_with(const char *name, const char *text, const TableReader *reader,
                     const HeaderRules *rules, Error *error) {
    Table table = {.name = name, .text = text, .reader = reader, .rules = rules};
    records_open(&table.records, text, ',');
    bool ok = (search_header(&table, false, 1) || search_header(&table, true, 1) ||
               refuse_headless(&table, error)) &&
              check_header(&table, error) && check_above_header(&table, error);
    while (ok && records_more(&table.records)) {
        ok = is_comment(table.records.rest, &table.header) ? skip_comment(&table, error)
                                                           : read_row(&table, error);
    }
    records_close(&table.records);
    return ok && cut_numbers_check(&table.cuts, name, reader->notes, error) &&
           note_what_was_left(&table, error);
}

bool table_read(const char *name, const char *text, const TableReader *reader, Error *error) {
    return table_read_with(name, text, reader, NULL, error);
}

// ---- Cells ----

bool table_plain_number(char *cell, bool typed, Error *error) {
    if (typed && strchr(cell, ',') && number_is_ambiguous(cell)) {
        return fail(error, "'%s' may hold a decimal or a thousands comma; use a point or none",
                    cell);
    }
    number_ungroup(cell);
    char *comma = strchr(cell, ',');
    if (comma && !strchr(cell, '.') && !strchr(comma + 1, ',')) {
        *comma = '.';
    }
    return true;
}

bool table_refuse_doubtful(const char *cell, const char *what, Error *error) {
    return !number_is_ambiguous(cell) ||
           fail(error,
                "%s '%s' may hold a decimal or a thousands mark; write digits alone, or other "
                "than three decimals",
                what, cell);
}

bool table_check_marks(char *const *numbers, size_t count, Error *error) {
    const char *doubtful[2] = {NULL, NULL}; // with a point, and with a comma
    bool is_decimal[2] = {false, false};
    for (size_t i = 0; i < count; i++) {
        const char *text = text_trim(numbers[i]);
        const char *mark = strpbrk(text, ".,");
        if (mark && number_is_ambiguous(text)) {
            doubtful[*mark == ','] = text;
        } else if (mark && !strpbrk(mark + 1, ".,")) {
            is_decimal[*mark == ','] = true;
        }
    }
    for (size_t i = 0; i < 2; i++) {
        if (doubtful[i] && !is_decimal[i] && is_decimal[1 - i]) {
            return fail(error,
                        "'%s' seems to hold a thousands mark, since the row has decimal %s; write "
                        "digits alone",
                        doubtful[i], i == 0 ? "commas" : "points");
        }
    }
    return true;
}

bool table_refuse_summary(const char *name, Error *error) {
    Word word;
    text_format(word.text, sizeof word.text, "%.*s", (int)strcspn(name, ":"), name);
    return !text_is_among(column_key(word.text).text,
                          "total totals subtotal grandtotal sum average mean") ||
           fail(error, "'%.60s' sums up others; remove it, or give it another name", name);
}
