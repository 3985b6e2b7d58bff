// Reads a table by its columns' names, as people and spreadsheets save it. See docs/input.md.
#ifndef INPUT_TABLE_H
#define INPUT_TABLE_H

#include "input/cells.h"
#include "input/decimal_marks.h"
#include "input/table_reader.h"

// An error, also one of take_row's, gets the file's name and the line in front.
bool table_read(const char *name, const char *text, const TableReader *reader, Error *error);

#endif
