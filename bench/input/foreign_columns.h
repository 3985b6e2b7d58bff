// The columns of a list that are none of ours: which can be ignored, and which change the shapes.
#ifndef INPUT_FOREIGN_COLUMNS_H
#define INPUT_FOREIGN_COLUMNS_H

#include "core/shape.h"

// Gives our names to the columns that profilers call otherwise, where an alias would be wrong in
// other tables.
void foreign_columns_rename(const char **names, size_t count);

// Refuses a column whose name suggests that it would change the shapes.
bool foreign_column_check(const char *name, Error *error);

// Refuses a cell that shows the row to be another problem than `shape`.
// `has_defaults`: the row gave no padding, or no stride.
bool foreign_cell_check(const char *name, const char *cell, const Shape *shape, bool has_defaults,
                        Error *error);

#endif
