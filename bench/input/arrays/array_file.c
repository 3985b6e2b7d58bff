#include "input/arrays/array_file.h"

#include "input/arrays/csv_matrix.h"
#include "input/arrays/matrix_market.h"
#include "input/arrays/npy.h"
#include "input/text_file.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static bool has_ending(const char *path, const char *endings) {
    const char *dot = strrchr(path, '.');
    return dot && text_is_among(dot + 1, endings);
}

static bool read_text(const char *path, Array *array, Notes *notes, Error *error) {
    if (has_ending(path, "gz bz2 xz zip")) {
        return fail(error, "%s is compressed; unpack it first", path);
    }
    char *text = text_file_read(path, error);
    if (!text && error->status != STATUS_OUT_OF_MEMORY &&
        has_ending(path, "mat h5 hdf5 rds rdata safetensors parquet")) {
        return fail(error, "%s is of a kind that is not read; save it as .npy, .mtx or CSV", path);
    }
    if (!text) {
        return false;
    }
    const bool ok = matrix_market_has_banner(text) || has_ending(path, "mtx mm")
                        ? matrix_market_parse(path, text, MOST_ARRAY_ELEMENTS, array, notes, error)
                        : csv_matrix_parse(path, text, array, notes, error);
    free(text);
    return ok;
}

bool array_file_read(const char *path, Array *array, HashedName *name, Notes *notes, Error *error) {
    *array = (Array){.data = NULL};
    MappedFile file;
    if (!file_map(path, MOST_ARRAY_FILE_BYTES, &file, error)) {
        return false;
    }
    bool ok = false;
    if (npy_has_magic(file.bytes, file.size) || has_ending(path, "npy npz pkl pickle pt pth")) {
        ok = npy_parse(file.bytes, file.size, array, error) ||
             fail(error, "%s: %s", path, error->message);
    } else {
        ok = read_text(path, array, notes, error);
    }
    if (ok) {
        *name = hashed_name(path, file.bytes, file.size);
    }
    file_unmap(&file);
    return ok &&
           (array->count > 0 ||
            fail(error, "%s holds no values: it is %s", path, array_dimensions(array).text)) &&
           (array_check_finite(array, error) || fail(error, "%s: %s", path, error->message));
}
