// What a caller wants of a table.
#ifndef INPUT_TABLE_READER_H
#define INPUT_TABLE_READER_H

#include "input/notes.h"

enum {
    MOST_TABLE_COLUMNS = 256
};

// For tables that people make up themselves, whose headers vary.
typedef struct {
    const char *const *aliases; // of each name, with spaces between; NULL where it has none
    bool (*suffices)(const bool *present); // as well as the `required` names do
    const char *wanted;                    // the same in words
    // The names from here on are of sizes, which the `required` ones make needless.
    size_t first_size;
    // Hears of each column that is none of the names, once a row under it has been taken.
    bool (*take_other)(void *context, const char *name, Error *error);
    // Hears of that column's cell in each row that has been taken.
    bool (*check_other)(void *context, const char *name, const char *cell, Error *error);
    bool (*is_needed)(size_t column);                 // a row cannot leave out its cell
    void (*rename)(const char **names, size_t count); // before they are matched
} HeaderRules;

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
    size_t *line;             // optional: is set to each row's before that is taken
    const HeaderRules *rules; // optional
} TableReader;

#endif
