// NumPy's .npz files: a ZIP archive of .npy files, stored or deflated.
#ifndef INPUT_ARRAYS_NPZ_H
#define INPUT_ARRAYS_NPZ_H

#include "input/arrays/array.h"
#include "input/hashed_file.h"

#define MOST_NPZ_BYTES ((uint64_t)2 << 30) // of all its arrays, unpacked

enum {
    MOST_NPZ_ARRAYS = 2000
};

bool npz_has_magic(const unsigned char *bytes, size_t size);

// Takes over the array, even where it fails.
typedef bool NpzVisitor(void *context, const char *name, Array *array, Error *error);

bool npz_parse(MappedFile file, NpzVisitor *visit, void *context, Error *error);

#endif
