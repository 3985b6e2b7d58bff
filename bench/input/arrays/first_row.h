// Whether the first row of numbers in a text file belongs to the matrix. It may give the matrix's
// sizes, or head its columns with years or wavelengths.
#ifndef INPUT_ARRAYS_FIRST_ROW_H
#define INPUT_ARRAYS_FIRST_ROW_H

#include "input/arrays/array.h"
#include "input/table_header.h"

// Start with {0}.
typedef struct {
    size_t line;
    bool has_header;      // a line of names stands above it
    bool has_whole_below; // a later row has a number in digits alone
    bool is_whole;        // its numbers are all in digits alone
    bool is_vouched_for;  // its first number alone ends in .0, which is how to say that it is data
    size_t name_count;    // of the rows so far
    ColumnName name, second_name;
    bool names_differ; // those after the first, in more than their digits
} FirstRow;

void first_row_see_cells(FirstRow *first, char *const *cells, size_t count);
void first_row_see_name(FirstRow *first, const char *name); // of each row in turn

// Refuses a row that is likely no data, and names one that may be none.
bool first_row_check(const FirstRow *first, const Array *matrix, const char *file, Notes *notes,
                     Error *error);

#endif
