// A matrix in a table.
#include "input/arrays/csv_matrix.h"
#include "tests/fuzz/support/arrays.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    Array array;
    Error error;
    require_array(&array, csv_matrix_parse("a.csv", text, &array, NULL, &error) ? NULL : &error);
    free(text);
    return 0;
}
