// Splits text into rows of cells, with CSV's quoting.
#ifndef INPUT_RECORDS_H
#define INPUT_RECORDS_H

#include "support/error.h"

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

    struct csv_parser parser;
    char *bytes; // the cells, one after another
    size_t used, room, cell_room;
    bool complete, out_of_memory;
} Records;

// `text` is as text_file_read gives it.
void records_open(Records *records, const char *text, char delimiter);
void records_close(Records *records);

static inline bool records_more(const Records *records) {
    return *records->rest != '\0';
}

// Reads a row, which may take several lines. An empty line has no cells.
bool records_next(Records *records, Error *error);
void records_skip_line(Records *records);

// Ends the latest row where "# " follows a number or a transpose. In a label it starts no comment.
void records_drop_comment(Records *records);

// Is it Excel's "sep=;"?
bool records_is_hint(const char *line);

// For a table with no header: a tab or semicolon if the line has one, and otherwise a comma.
char records_guess_delimiter(const char *line);

#endif
