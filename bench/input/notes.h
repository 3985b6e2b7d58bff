// What readers left out or assumed. It is told only once all input is accepted, so that a refusal
// stays one line.
#ifndef INPUT_NOTES_H
#define INPUT_NOTES_H

#include "support/error.h"

// Start with {0}.
typedef struct {
    char **lines;
    size_t count;
} Notes;

// Keeps the same line only once. `notes` may be NULL, where nobody listens.
bool notes_add(Notes *notes, Error *error, const char *format, ...) PRINTF_LIKE(3);
void notes_free(Notes *notes);

// Lines of a file that one note is about. Start with {0}.
typedef struct {
    size_t first[5];
    size_t count;
} LineSet;

typedef struct {
    char text[160];
} LineSetText;

void line_set_add(LineSet *set, size_t line);
LineSetText line_set_text(const LineSet *set); // "line 3", or "lines 3, 4, 5, 8, 9 and 2 more"

typedef struct {
    LineSet titles;
    LineSet comments; // only those that look like rows
} SkippedLines;

// Names the lines, if there are any.
bool notes_add_skipped(Notes *notes, const char *file, const SkippedLines *skipped, Error *error);

// Columns that one note is about, as "'lda', 'us'". Start with {0}.
typedef struct {
    char text[6000];
} ColumnList;

void column_list_add(ColumnList *list, const char *name);

// Names the columns, if there are any.
bool notes_add_ignored(Notes *notes, const char *file, const ColumnList *list, Error *error);

#endif
