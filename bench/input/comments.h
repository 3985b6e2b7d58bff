// Lines that start like a comment, and may be data all the same.
#ifndef INPUT_COMMENTS_H
#define INPUT_COMMENTS_H

#include "input/notes.h"

// Does the line start with what a spreadsheet, in any language, shows in place of a value:
// #N/A, #DIV/0!, #WERT!, #NV or ####?
bool starts_with_sheet_error(const char *line, char delimiter);

// Could the comment be a row of a table with that many columns?
bool comment_resembles_row(const char *line, char delimiter, size_t width);

// Names the lines that were skipped as titles, and those skipped as comments, if there are any.
bool notes_add_skipped(Notes *notes, const char *file, const LineSet *titles,
                       const LineSet *comments, Error *error);

#endif
