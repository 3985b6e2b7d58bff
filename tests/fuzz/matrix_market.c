// A Matrix Market file.
#include "input/arrays/matrix_market.h"
#include "tests/fuzz/support/arrays.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

// A few bytes may rightly describe gigabytes of zeros, which would only slow the search.
#define MOST_ELEMENTS ((size_t)1 << 14)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    Array array;
    Error error;
    const bool read = matrix_market_parse("a.mtx", text, MOST_ELEMENTS, &array, NULL, &error);
    require_array(&array, read ? NULL : &error);
    free(text);
    return 0;
}
