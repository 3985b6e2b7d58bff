// An ONNX file, converted with some of its nodes kept. What is written must unpack and flatten.
#include "network/convert/convert.h"
#include "network/convert/writer.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

static void require_readable(Network *network, const MixedModel *mixed) {
    char *bytes = NULL;
    size_t size = 0;
    uint64_t measured = 0;
    Error error;
    const ModelFiles files = {.file = open_memstream(&bytes, &size)};
    require(files.file);
    const bool is_written = model_write(network, mixed->model, &files, &error);
    require(fclose(files.file) == 0);
    if (is_written) {
        Network written = {.path = "absent", .bytes = (const uint8_t *)bytes, .size = size};
        FlatModel flat;
        require(model_measure(network, mixed->model, &measured, &error) && measured == size);
        require(onnx_unpack(&written, &error) && onnx_flatten(&written, &flat, &error));
        network_free(&written);
    }
    free(bytes);
}

static void convert(const FlatModel *flat, Format format) {
    const Network *network = flat->network;
    Converter converter;
    MixedModel mixed = {0};
    Error error;
    bool *keep = calloc(flat->node_count + 1, sizeof *keep);
    require(keep);
    for (size_t i = 0; i < flat->node_count; i++) {
        keep[i] = (network->size >> i % 8 & 1U) != 0;
    }
    if (converter_open(&converter, flat, format, &error)) {
        require(converter_rewrite(&converter, keep, &mixed, &error));
        require_readable(flat->network, &mixed);
    }
    mixed_model_free(&mixed);
    converter_close(&converter);
    free(keep);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Network network = {.path = "absent", .bytes = data, .size = size};
    FlatModel flat;
    Error error;
    // Flattening must stand whatever unpacks, as a missing size may have stopped the reader early.
    if ((onnx_read(&network, &(NetworkSizing){.batch = 0}, &error) || network.message) &&
        onnx_flatten(&network, &flat, &error)) {
        convert(&flat, FORMAT_FP16);
        convert(&flat, FORMAT_BF16);
    }
    network_free(&network);
    return 0;
}
