#include "input/table.h"

#include "input/cut_numbers.h"
#include "input/table_header.h"

#include <string.h>

#define DELIMITERS ",;\t|"

enum {
    HEADER_SEARCH_LINES = 1000
};

typedef struct {
    const char *name, *text;
    const TableReader *reader;
    CsvRecords records;
    TableHeader header;
    bool past_titles; // so the search for a header, which starts at the top, is not made again
    bool has_row;     // under the latest header
    CutNumbers cuts;
    SkippedLines skipped;
    ColumnList ignored;
    bool lacks_heading[MOST_TABLE_COLUMNS]; // and has a filled cell
} TableParser;

static bool fail_at(const TableParser *table, size_t line, Error *error) {
    if (error->status == STATUS_OUT_OF_MEMORY) {
        return fail(error, "%s:%zu: there is not enough memory for so many rows", table->name,
                    line);
    }
    return fail(error, "%s:%zu: %s", table->name, line, error->message);
}

static void move_to(CsvRecords *records, const char *place, size_t line) {
    records->rest = place;
    records->line = line;
}

// ---- Rows ----

// "#1 layer,gemm,..." is a row whose first column is a label. A comment has a space after its #,
// or no second cell.
static bool is_comment(const char *line, const TableHeader *header) {
    line += strspn(line, " ");
    return line[0] == '#' && (line[1] == ' ' || header->starts_plain ||
                              line[cell_length(line, header->delimiter)] != header->delimiter);
}

static bool skip_comment(TableParser *table, Error *error) {
    CsvRecords *records = &table->records;
    const char delimiter = table->header.delimiter;
    const char *line = records->rest + strspn(records->rest, " ");
    if (starts_with_sheet_error(line, delimiter)) {
        return fail(error,
                    "%s:%zu: '%.*s' is a spreadsheet's error; correct the cell, or remove the row",
                    table->name, records->line, (int)cell_length(line, delimiter), line);
    }
    if (comment_resembles_row(line, delimiter, table->header.width)) {
        line_set_add(&table->skipped.comments, records->line);
    }
    records_skip_line(records);
    return true;
}

static size_t count_used(const CsvRecords *records, const char *blanks) {
    size_t used = records->count;
    while (used > 0 && !records->cells[used - 1][strspn(records->cells[used - 1], blanks)]) {
        used--;
    }
    return used;
}

// An empty row, or one of Markdown's rules and fences.
static bool is_blank(const CsvRecords *records) {
    return count_used(records, " \t-=:`") == 0;
}

static bool check_width(const CsvRecords *records, const TableHeader *header, Error *error) {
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
static bool check_lined_up(const CsvRecords *records, const TableHeader *header, Error *error) {
    const char *stray = NULL; // the first filled cell under a gap between headings
    bool after_heading = false;
    for (size_t i = 0; !header->is_own && records->count < header->width && i < header->width;
         i++) {
        const bool has_heading = header->headings[i].text[0];
        if (has_heading && stray) {
            return fail(error,
                        "'%.40s' stands under no name, and the row is shorter than the header; put "
                        "one delimiter between cells",
                        stray);
        }
        if (!has_heading && after_heading && !stray && i < records->count && *records->cells[i]) {
            stray = records->cells[i];
        }
        after_heading |= has_heading;
    }
    return true;
}

static bool take_row(TableParser *table, Error *error) {
    CsvRecords *records = &table->records;
    const TableReader *reader = table->reader;
    if (reader->line) {
        *reader->line = records->row_line;
    }
    if (!table->header.is_own) {
        records_drop_comment(records);
    }
    char empty[] = "";
    char *cells[MOST_TABLE_COLUMNS];
    for (size_t i = 0; i < reader->count; i++) {
        const size_t place = table->header.places[i];
        char *missing = place == NO_COLUMN ? NULL : empty;
        cells[i] = missing && place < records->count ? records->cells[place] : missing;
    }
    return check_width(records, &table->header, error) &&
           check_lined_up(records, &table->header, error) &&
           reader->take_row(reader->context, cells, error);
}

// The columns that the reader did not ask for, in a row that it has taken.
static bool check_other_columns(TableParser *table, Error *error) {
    const TableHeader *header = &table->header;
    const CsvRecords *records = &table->records;
    const HeaderRules *rules = table->reader->rules;
    void *context = table->reader->context;
    for (size_t i = 0; !table->has_row && i < header->width; i++) {
        const char *heading = header->headings[i].text;
        if (header->is_known[i] || !heading[0]) {
            continue;
        }
        if (!rules) {
            column_list_add(&table->ignored, heading);
        } else if (!rules->take_other(context, heading, error)) {
            return fail_at(table, header->line, error);
        }
    }
    table->has_row = true;
    for (size_t i = 0; i < min_size(records->count, header->width); i++) {
        const char *heading = header->headings[i].text;
        if (!heading[0]) {
            table->lacks_heading[i] |= *text_trim(records->cells[i]) != '\0';
        } else if (rules && !header->is_known[i] &&
                   !rules->check_other(context, heading, text_trim(records->cells[i]), error)) {
            return fail_at(table, records->row_line, error);
        }
    }
    return true;
}

// ---- Headers ----

static bool check_header(TableParser *table, Error *error) {
    const TableHeader *header = &table->header;
    table->has_row = false;
    if (header->repeated) {
        return fail(error, "%s:%zu: the header names the column %s twice", table->name,
                    header->line, header->repeated);
    }
    return check_width(&table->records, header, error) || fail_at(table, header->line, error);
}

// Only where there is no other is a header looked for between spaces, or in a comment as NumPy
// writes it.
static bool search_header(TableParser *table, bool last_resort, size_t least_known) {
    CsvRecords *records = &table->records;
    for (move_to(records, table->text, 1);
         records_more(records) && records->line <= HEADER_SEARCH_LINES;
         records_skip_line(records)) {
        records->rest += last_resort ? strspn(records->rest, "# ") : 0;
        if (strncmp(records->rest, "# ", 2) != 0 &&
            table_header_take(records, last_resort ? DELIMITERS " " : DELIMITERS, table->reader,
                              &table->header)) {
            if (table->header.known_count >= least_known) {
                return true;
            }
            records_unread(records);
        }
    }
    return false;
}

static bool refuse_headless(const TableParser *table, Error *error) {
    const TableReader *reader = table->reader;
    if (table->records.out_of_memory) {
        return fail(error, "%s: there is not enough memory to read it", table->name);
    }
    char wanted[256] = "";
    for (size_t i = 0; i < reader->required; i++) {
        text_append(wanted, sizeof wanted, "%s%s", i > 0 ? " and " : "", reader->names[i]);
    }
    return fail(error,
                records_more(&table->records)
                    ? "%s: it is not %s: no header in its first 1,000 lines has the %s %s"
                    : "%s: it is not %s: no header has the %s %s",
                table->name, reader->kind,
                reader->rules || reader->required > 1 ? "columns" : "column",
                reader->rules ? reader->rules->wanted : wanted);
}

// Sorting a sheet may move the header down. The rows above it must not pass for a title.
// No title looks like a row of our own files, so those are kept; one may look like a row of sizes.
static bool check_above_header(TableParser *table, Error *error) {
    CsvRecords *records = &table->records;
    const char *below = records->rest;
    const size_t line_below = records->line;
    table->skipped = (SkippedLines){.titles.count = 0};
    for (move_to(records, table->text, 1); records->line < table->header.line;) {
        if (is_comment(records->rest, &table->header)) {
            if (!skip_comment(table, error)) {
                return false;
            }
            continue;
        }
        const bool read = records_next(records, error);
        const bool says_nothing = (read && is_blank(records)) || records_is_hint(records->row);
        if (!read || says_nothing || !take_row(table, error)) {
            if (!says_nothing) {
                line_set_add(&table->skipped.titles, records->row_line);
            }
            records_unread(records);
            records_skip_line(records);
        } else if (!table->header.is_own) {
            return fail(error, "%s:%zu: this row stands above the header, which is in line %zu",
                        table->name, records->row_line, table->header.line);
        }
    }
    move_to(records, below, line_below);
    return true;
}

// Files joined with `cat` have further headers, perhaps with other columns. This tries a row that
// could not be taken, whose fault is in `error`.
static bool take_further_header(TableParser *table, Error *error) {
    CsvRecords *records = &table->records;
    TableHeader *header = &table->header;
    const size_t line = records->row_line;
    const bool may_be_title = !table->past_titles && header->known_count == 1; // such as "Shapes"
    records_unread(records);
    if (table_header_take(records, records->delimiter == ' ' ? " " : DELIMITERS, table->reader,
                          header) &&
        (header->known_count > 1 || header->other_count == 0)) {
        return check_header(table, error);
    }
    table->past_titles = true;
    if (!may_be_title || !search_header(table, false, 2)) {
        return fail_at(table, line, error);
    }
    return check_header(table, error) && check_above_header(table, error);
}

// ---- The whole ----

static void warn(const TableParser *table, const char *words) {
    Error warning;
    error_set(&warning, STATUS_ERROR, "%s:%zu: %s", table->name, table->records.row_line, words);
    table->reader->warn(&warning);
}

static bool read_row(TableParser *table, Error *error) {
    CsvRecords *records = &table->records;
    const bool read = records_next(records, error);
    const bool may_be_cut =
        table->reader->warn && !records_more(records) && records->rest[-1] != '\n';
    if (may_be_cut && (!read || records->count < table->header.width)) {
        warn(table, "the last row is cut off, and is skipped");
        return true;
    }
    if (read && is_blank(records)) {
        return true;
    }
    if (!read || !take_row(table, error)) {
        return take_further_header(table, error);
    }
    table->past_titles = true;
    cut_numbers_see(&table->cuts, records, &table->header);
    if (may_be_cut) {
        warn(table, "the last row has no line end, so its last cell may be cut off");
    }
    return check_other_columns(table, error);
}

static bool note_what_was_left(const TableParser *table, Error *error) {
    const TableReader *reader = table->reader;
    Notes warnings = {.count = 0};
    bool ok = notes_add_skipped(reader->notes ? reader->notes : &warnings, table->name,
                                &table->skipped, error) &&
              notes_add_ignored(reader->notes, table->name, &table->ignored, error);
    for (size_t i = 0; ok && i < MOST_TABLE_COLUMNS; i++) {
        ok = !table->lacks_heading[i] ||
             notes_add(reader->notes, error, "%s: column %zu has no heading, and is ignored",
                       table->name, i + 1);
    }
    for (size_t i = 0; reader->warn && i < warnings.count; i++) {
        Error warning;
        error_set(&warning, STATUS_ERROR, "%s", warnings.lines[i]);
        reader->warn(&warning);
    }
    notes_free(&warnings);
    return ok;
}

bool table_read(const char *name, const char *text, const TableReader *reader, Error *error) {
    TableParser table = {.name = name, .text = text, .reader = reader};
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
