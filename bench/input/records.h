// Splits text into rows of cells, with CSV's quoting.
#ifndef INPUT_RECORDS_H
#define INPUT_RECORDS_H

#include "support/error.h"
#include "support/text.h"

#include <csv.h>

enum {
    MOST_LINE_BYTES = 1 << 22
};

typedef struct {
    const char *rest; // what is still to be read. Callers may move it, together with `line`
    size_t line;      // where `rest` starts
    char delimiter;   // a space stands for any run of them
    char **cells;     // of the latest row: the caller's to change, until the next
    size_t count;
    const char *row; // where that row starts
    size_t row_line;

    struct csv_parser parser;
    char *bytes; // the cells, one after another
    size_t used, room, cell_room;
    bool complete, out_of_memory;
} CsvRecords;

// `text` is as text_file_read gives it.
void records_open(CsvRecords *records, const char *text, char delimiter);
void records_close(CsvRecords *records);

static inline bool records_more(const CsvRecords *records) {
    return *records->rest != '\0';
}

// Reads a row, which may take several lines. An empty line has no cells.
bool records_next(CsvRecords *records, Error *error);
void records_unread(CsvRecords *records); // goes back to the start of the latest row
void records_skip_line(CsvRecords *records);

// Ends the latest row where "# " follows a number or a transpose. In a label it starts no comment.
void records_drop_comment(CsvRecords *records);

// Joins two cells of the latest row with a comma, and tells whether the row has them just so.
// They may then be one number; quotes or a space would have kept them apart.
bool records_have_pair(const CsvRecords *records, char *const *cells, Word *pair);

// Is it Excel's "sep=;"?
bool records_is_hint(const char *line);

#endif
