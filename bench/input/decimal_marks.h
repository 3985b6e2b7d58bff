// Whether the point in a number such as 10.000 is decimal, by the rest of its file.
#ifndef INPUT_DECIMAL_MARKS_H
#define INPUT_DECIMAL_MARKS_H

#include "input/notes.h"
#include "support/text.h"

typedef struct {
    Word text;
    size_t line; // 0: there is none
} PlacedNumber;

void placed_number_keep_first(PlacedNumber *first, const char *text, size_t line);

// Start with {0}.
typedef struct {
    bool has_point, has_comma;                 // in a number where it can only be decimal
    PlacedNumber unclear_point, unclear_comma; // the first such as 1.125, and as 1,125
    PlacedNumber padded; // the first such as 2.500, whose zero a decimal would not need
} DecimalMarks;

void decimal_marks_count(DecimalMarks *marks, const char *text, size_t line); // trimmed, ungrouped

// Both take a cell as it is, or NULL. The second looks at the condition number in a shape.
void decimal_marks_see(DecimalMarks *marks, const char *number, size_t line);
void decimal_marks_see_shape(DecimalMarks *marks, const char *shape, size_t line);

// The points were read as decimal. Refuses that where the file speaks against it, or else says so.
bool decimal_marks_check(const DecimalMarks *marks, const char *file, Notes *notes, Error *error);

// Fails on 9,340 in a row whose other numbers have decimal points, and on 9.340 among commas.
bool table_check_marks(char *const *numbers, size_t count, Error *error);

#endif
