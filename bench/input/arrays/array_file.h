// An operand's file, of whichever kind its contents show it to be.
#ifndef INPUT_ARRAYS_ARRAY_FILE_H
#define INPUT_ARRAYS_ARRAY_FILE_H

#include "input/arrays/array.h"
#include "input/hashed_file.h"
#include "input/notes.h"

// Gives only arrays that have values, all finite in fp32. Free the array after a failure too.
bool array_file_read(const char *path, Array *array, HashedName *name, Notes *notes, Error *error);

#endif
