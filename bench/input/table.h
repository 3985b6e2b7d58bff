// Reads a table by its columns' names, as people and spreadsheets save it. See docs/input.md.
#ifndef INPUT_TABLE_H
#define INPUT_TABLE_H

#include "input/notes.h"
#include "input/records.h"

enum {
    MOST_TABLE_COLUMNS = 256
};

typedef struct {
    const char *const *names; // the columns of interest; others are ignored
    size_t count;
    size_t required; // the header is the first line with this many of the first names
    // cells[i] belongs to names[i], and is NULL where the table has no such column. A refusal must
    // leave nothing behind: that is how titles and further headers are told from rows.
    bool (*take_row)(void *context, char *const *cells, Error *error);
    void *context;
    const char *kind; // of file, for a message: "a list of shapes"
    // Optional: a last row that was cut off is skipped with this warning, and is no error.
    void (*warn)(const Error *warning);
    // Optional: gets what was left out or assumed. Without it, `warn` hears of skipped lines.
    Notes *notes;
    size_t *line; // optional: is set to each row's before that is taken
} TableReader;

// For tables that people make up themselves, whose headers vary.
typedef struct {
    const char *const *aliases; // of each name, with spaces between; NULL where it has none
    bool (*suffices)(const bool *present); // as well as the `required` names do
    const char *wanted;                    // the same in words
    size_t
        first_size; // the names from here on are of sizes, which the `required` ones make needless
    // Hears of each column that is none of the names, once a row under it has been taken.
    bool (*take_other)(void *context, const char *name, Error *error);
    // Hears of that column's cell in each row that has been taken.
    bool (*check_other)(void *context, const char *name, const char *cell, Error *error);
    bool (*is_needed)(size_t column);                 // a row cannot leave out its cell
    void (*rename)(const char **names, size_t count); // before they are matched
} HeaderRules;

// An error, also one of take_row's, gets the file's name and the line in front.
bool table_read(const char *name, const char *text, const TableReader *reader, Error *error);
bool table_read_with(const char *name, const char *text, const TableReader *reader,
                     const HeaderRules *rules, Error *error);

// Turns a decimal comma into a point and drops thousands marks, in place. Where people may have
// typed the number, it fails on a comma that may group thousands.
bool table_plain_number(char *cell, bool typed, Error *error);

// Fails on a real number such as 1,024 or 10.000.
bool table_refuse_doubtful(const char *cell, const char *what, Error *error);

// Fails on 9,340 in a row whose other numbers have decimal points, and on 9.340 among commas.
bool table_check_marks(char *const *numbers, size_t count, Error *error);

// Fails on a name such as "Total", whose row's figures may well look like any other's.
bool table_refuse_summary(const char *name, Error *error);

#endif
