// The one table of the CSV's columns. Users' scripts read them by name, so names never change.
#ifndef RESULTS_COLUMNS_H
#define RESULTS_COLUMNS_H

#include "results/row.h"

typedef enum {
    CELL_TEXT,  // a string that the row borrows
    CELL_CHARS, // an array of characters
    CELL_NAME,  // an enumeration
    CELL_WORKLOAD,
    CELL_SHAPE, // it needs the workload, which is read first
    CELL_PRECISION,
    CELL_REASON_CODE, // it needs the status
    CELL_SHARD,
    CELL_FLAG,
    CELL_INTEGER, // uint64_t
    // The rest are doubles, and NaN is an empty cell.
    CELL_WHOLE,
    CELL_REAL,  // six digits
    CELL_EXACT, // reads back as the same bits
} CellType;

typedef struct {
    const char *name;
    CellType type;
    bool required;                    // a file without it cannot be read
    size_t offset, size;              // of the value in Row,
    double (*derive)(const Row *row); // or else how a number is worked out
    const char *const *names;         // of an enumeration's values
    size_t name_count;
    double least, most; // what a file may hold, where `most` is set
} CsvColumn;

extern const CsvColumn csv_columns[];
extern const size_t csv_column_count;

const CsvColumn *column_named(const char *name); // NULL where there is none

typedef struct {
    char text[sizeof(ShapeText)]; // a shape is the longest value that is not stored as text
} CellText;

// The value as text, borrowed from `room` or from the row. Absent is empty.
const char *column_print(const CsvColumn *column, const Row *row, CellText *room);

// Does nothing for a derived column. A shard or an `inexact` that a spreadsheet has changed is left
// absent, for the migration to restore.
bool column_parse(const CsvColumn *column, const char *text, Row *row, Error *error);

bool columns_check_ranges(const Row *row, Error *error);

#endif
