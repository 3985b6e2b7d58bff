// Whether the numbers at the edges of a text file belong to its matrix. The first row may give the
// sizes or head the columns with years, and the first column may be an index.
#ifndef INPUT_ARRAYS_MATRIX_EDGES_H
#define INPUT_ARRAYS_MATRIX_EDGES_H

#include "input/arrays/array.h"
#include "input/cells.h"
#include "input/notes.h"

// What the values alone do not show. Start with {0}. A whole number is one in digits alone.
typedef struct {
    size_t corner, heading_cells; // the last heading's cells: the empty ones at its start, and all
    ColumnName last_heading;
    size_t margin;       // cells before a row's numbers: empty ones, then its name
    bool named;          // rows have names
    size_t line;         // of the first row of numbers
    bool is_whole;       // that row is
    bool is_marked_data; // its first number alone ends in .0
    bool has_whole_below, has_fractions, has_fraction_in_first_column;
    size_t name_count;
    ColumnName name, second_name;
    bool names_differ; // those after the first, in more than their digits
} MatrixEdges;

void matrix_edges_see_first_row(MatrixEdges *edges, char *const *cells, size_t count);
void matrix_edges_see_name(MatrixEdges *edges, const char *name); // of each row in turn

// Refuses what is likely no data, with an error about `edges->line`, and names what may be none.
bool matrix_edges_check(const MatrixEdges *edges, const Array *matrix, const char *file,
                        Notes *notes, Error *error);

#endif
