// A sample's file: an .npz archive, or else one array.
#include "network/samples/samples.h"
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_file("sample.npz", data, size);
    Samples samples = {0};
    Error error;
    if (samples_read(&samples, &path, 1, &error)) {
        require(samples.count == 1 && samples.all->name[0]);
        for (size_t i = 0; i < samples.all->array_count; i++) {
            const SampleArray *each = &samples.all->arrays[i];
            require(each->origin && dims_elements(&each->dims) == each->array.count);
        }
    } else {
        require_message(&error);
    }
    samples_free(&samples);
    return 0;
}
