#include "input/arrays/operand_files.h"

#include "input/arrays/array_file.h"
#include "input/arrays/operand_layout.h"
#include "support/text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool read_file(const NamedFile *named, Array *array, OperandFile *file, Notes *notes,
                      Error *error) {
    if (!array_file_read(named->path, array, &file->name, notes, error)) {
        return false;
    }
    file->dimensions = array_dimensions(array);
    const char *hash = strrchr(file->name.text, '#') + 1;
    return !named->hash[0] || strcmp(hash, named->hash) == 0 ||
           fail(error, "%s has changed: its hash was %s, and is %s", named->path, named->hash,
                hash);
}

static bool store_file(const Array *array, const Arrangement *arrangement, OperandFile *file,
                       Error *error) {
    for (size_t i = 0; i < array->count; i++) {
        const double magnitude = fabs(array_at(array, i));
        file->largest = magnitude > file->largest ? magnitude : file->largest;
        file->vanished += magnitude > 0 && (float)magnitude == 0;
    }
    float *values = operand_arrange(array, arrangement, error);
    const bool ok = values && store_append(values, array->count, &file->stored, error);
    free(values);
    return ok;
}

bool operand_files_load(const OperandSpec *spec, OperandFiles *loaded, Notes *notes, Error *error) {
    Array arrays[MOST_OPERANDS] = {{.data = NULL}};
    OperandLayout layout;
    *loaded = (OperandFiles){.count = spec->count};
    bool ok = true;
    for (size_t i = 0; ok && i < spec->count; i++) {
        ok = read_file(&spec->files[i], &arrays[i], &loaded->files[i], notes, error);
    }
    ok = ok && operand_layout(spec, arrays, &layout, error);
    for (size_t i = 0; i < spec->count; i++) {
        ok = ok && store_file(&arrays[i], &layout.operands[i], &loaded->files[i], error);
        array_free(&arrays[i]);
    }
    if (ok) {
        loaded->shape = layout.shape;
    }
    return ok;
}

// The reference is that of the fp32 values, so a loss on the way to them would show nowhere.
bool operand_files_fit(const OperandFiles *loaded, double scale, Error *error) {
    for (const OperandFile *file = loaded->files; file < loaded->files + loaded->count; file++) {
        const int length = (int)(strrchr(file->name.text, '#') - file->name.text);
        const double scaled = file->stored.largest * scale;
        if (file->largest > 0 && file->largest < FLT_MIN) {
            return fail(error, "%.*s: its largest value is %.3g, below the range of fp32", length,
                        file->name.text, file->largest);
        }
        if (scaled > FLT_MAX || (scaled > 0 && scaled < FLT_MIN)) {
            return fail(error,
                        "%.*s: a scale of %s takes its largest value to %.3g, outside the "
                        "range of fp32",
                        length, file->name.text, text_real(scale).text, scaled);
        }
    }
    return true;
}
