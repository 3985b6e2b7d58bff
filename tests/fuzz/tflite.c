// A TFLite file.
#include "tests/fuzz/support/network.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_network(tflite_read, data, size);
    return 0;
}
