// A table of numbers, as spreadsheets, pandas, R and numpy.savetxt write it.
#ifndef INPUT_ARRAYS_CSV_MATRIX_H
#define INPUT_ARRAYS_CSV_MATRIX_H

#include "input/arrays/array.h"
#include "input/notes.h"

// Errors start with `name` and the line. Free the array after a failure too.
bool csv_matrix_parse(const char *name, const char *text, Array *array, Notes *notes, Error *error);

#endif
