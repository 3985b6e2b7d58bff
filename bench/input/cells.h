// What a cell of a table holds, where that is not plain to see.
#ifndef INPUT_CELLS_H
#define INPUT_CELLS_H

#include "support/error.h"

typedef struct {
    char text[64];
} ColumnName;

// In lower case, without what only joins words: "Pad_H" and "pad h" are both "padh".
ColumnName column_key(const char *name);

// Does the line start with what a spreadsheet, in any language, shows in place of a value:
// #N/A, #DIV/0!, #WERT!, #NV or ####?
bool starts_with_sheet_error(const char *line, char delimiter);

// Could the comment be a row of a table with that many columns?
bool comment_resembles_row(const char *line, char delimiter, size_t width);

// The bytes of a line's first cell, where quotation marks have no meaning.
size_t cell_length(const char *line, char delimiter);

// Turns a decimal comma into a point and drops thousands marks, in place. Where people may have
// typed the number, it fails on a comma that may group thousands.
bool table_plain_number(char *cell, bool typed, Error *error);

// Fails on a real number such as 1,024 or 10.000.
bool table_refuse_doubtful(const char *cell, const char *what, Error *error);

// Fails on a name such as "Total", whose row's figures may well look like any other's.
bool table_refuse_summary(const char *name, Error *error);

#endif
