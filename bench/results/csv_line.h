// Rows as lines of CSV that a spreadsheet can open safely.
#ifndef RESULTS_CSV_LINE_H
#define RESULTS_CSV_LINE_H

#include "results/row.h"

#include <stdio.h>

// Prints the row, or the header where `row` is NULL. `names` picks columns, and ends with NULL;
// NULL picks them all. False where the stream failed.
bool csv_line_print(FILE *stream, const char *const *names, const Row *row);

// Of the text's first line, up to a newline outside quotes; 0 where it has none.
size_t csv_line_length(const char *text);

bool csv_cell_print(FILE *stream, const char *text);      // quoted and guarded as it needs
bool csv_path_cell_print(FILE *stream, const char *text); // and with ~ for the home folder

// A spreadsheet runs text that starts with one of = + - @ as a formula, so such text is written
// behind an apostrophe. This gives the original back.
const char *csv_original_text(const char *cell);

#endif
