// An ONNX file.
#include "tests/fuzz/support/network.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_network(onnx_read, data, size);
    return 0;
}
