// A NumPy file.
#include "input/arrays/npy.h"
#include "tests/fuzz/support/arrays.h"
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Array array;
    Error error;
    const bool read = npy_parse(data, size, &array, &error);
    require(!read || array.count * array.element_bytes < size);
    require_array(&array, read ? NULL : &error);
    return 0;
}
