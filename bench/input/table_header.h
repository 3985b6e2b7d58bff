// Which of a table's columns is which.
#ifndef INPUT_TABLE_HEADER_H
#define INPUT_TABLE_HEADER_H

#include "input/table.h"

enum {
    NO_COLUMN = MOST_TABLE_COLUMNS
};

typedef struct {
    char text[64];
} ColumnName;

typedef struct {
    size_t line;
    char delimiter;
    size_t width;
    size_t needed_width; // up to the last column that a row must fill; 0 where no rules say
    size_t places[MOST_TABLE_COLUMNS]; // of each of the reader's names, or NO_COLUMN
    ColumnName others[MOST_TABLE_COLUMNS];
    size_t other_places[MOST_TABLE_COLUMNS];
    size_t other_count, known_count;
    bool is_unnamed[MOST_TABLE_COLUMNS];
    bool is_gap[MOST_TABLE_COLUMNS]; // the column has no name, and stands between two that have
    const char *repeated;            // a name that it has twice, or NULL
    bool is_own;                     // it has the required names, spelt as we write them
    bool starts_plain;               // its first column holds no free text
} Header;

// Takes the row that `records` is about to read, if that is a header with one of the delimiters.
// `rules` may be NULL.
bool header_take(Records *records, const char *delimiters, const TableReader *reader,
                 const HeaderRules *rules, Header *header);

// In lower case, without what only joins words: "Pad_H" and "pad h" are both "padh".
ColumnName column_key(const char *name);

#endif
