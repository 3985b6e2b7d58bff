// Matrix Market files: array and coordinate; real, integer and pattern; any real symmetry.
#ifndef INPUT_ARRAYS_MATRIX_MARKET_H
#define INPUT_ARRAYS_MATRIX_MARKET_H

#include "input/arrays/array.h"
#include "input/notes.h"

bool matrix_market_has_banner(const char *text);

// A sparse matrix is made dense, up to `most_elements`.
// Errors start with `name` and the line. Free the array after a failure too.
bool matrix_market_parse(const char *name, const char *text, size_t most_elements, Array *array,
                         Notes *notes, Error *error);

#endif
