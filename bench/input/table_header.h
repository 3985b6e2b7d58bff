// Which of a table's columns is which.
#ifndef INPUT_TABLE_HEADER_H
#define INPUT_TABLE_HEADER_H

#include "input/cells.h"
#include "input/records.h"
#include "input/table_reader.h"

enum {
    NO_COLUMN = MOST_TABLE_COLUMNS
};

typedef struct {
    size_t line;
    char delimiter;
    size_t width;
    size_t needed_width; // up to the last column that a row must fill; 0 where no rules say
    size_t places[MOST_TABLE_COLUMNS]; // of each of the reader's names, or NO_COLUMN
    ColumnName headings[MOST_TABLE_COLUMNS];
    bool is_known[MOST_TABLE_COLUMNS];
    size_t known_count, other_count; // of the columns that have a heading
    const char *repeated;            // a name that it has twice, or NULL
    bool is_own;                     // it has the required names, spelt as we write them
    bool starts_plain;               // its first column holds no free text
} TableHeader;

// Takes the row that `records` is about to read, if that is a header with one of the delimiters.
bool table_header_take(CsvRecords *records, const char *delimiters, const TableReader *reader,
                       TableHeader *header);

#endif
