// The one table of the CSV's columns. Users' scripts read them by name, so names never change.
#ifndef RESULTS_COLUMNS_H
#define RESULTS_COLUMNS_H

#include "results/row.h"

typedef struct CsvColumn CsvColumn;

typedef struct {
    char text[384];
} CsvCell;

typedef enum {
    CONTENT_WORD,
    CONTENT_TEXT,   // free text, which may have been guarded against a spreadsheet
    CONTENT_NUMBER, // may have been given a decimal comma by one
} Content;

typedef struct {
    // The value as text, in `cell` or borrowed from the row. Absent is empty.
    const char *(*print)(const CsvColumn *column, const Row *row, CsvCell *cell);
    bool (*parse)(const CsvColumn *column, const char *text, Row *row, Error *error);
    Content content;
    bool borrows; // the row keeps the pointer that `parse` is given
} CsvColumnKind;

struct CsvColumn {
    const char *name;
    const CsvColumnKind *kind;
    size_t offset, size;              // of the value in Row,
    double (*derive)(const Row *row); // or else how a number is worked out
    const char *const *names;         // of an enumeration's values
    size_t name_count;
    bool required; // a file without it cannot be read
};

extern const CsvColumn columns[];
extern const size_t column_count;

const CsvColumn *column_named(const char *name); // NULL where there is none

#endif
