// NumPy's .npy files: floats, integers and booleans of any rank, order and byte order.
#ifndef INPUT_ARRAYS_NPY_H
#define INPUT_ARRAYS_NPY_H

#include "input/arrays/array.h"
#include "input/hashed_file.h"

bool npy_has_magic(const unsigned char *bytes, size_t size);

// Neither looks at the values: see array_check_finite. On failure there is nothing to free.
bool npy_parse(const unsigned char *bytes, size_t size, Array *array, Error *error);
bool npy_read(const char *path, Array *array, HashedName *name, Error *error);

#endif
