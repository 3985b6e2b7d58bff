// rewrite FORMAT IN OUT DATA|- [KEPT]...   converts a network, with external data in DATA
// rewrite                                  prints the table of operators
#include "network/convert/convert.h"
#include "network/convert/operators.h"
#include "network/convert/writer.h"

#include <stdlib.h>

static void print_operators(void) {
    for (const OperatorTypes *row = operator_types; row < operator_types + operator_type_count;
         row++) {
        printf("%s %s %d %d %s\n", row->inputs, row->outputs, row->fp16_since, row->bf16_since,
               row->operators);
    }
}

static bool write_to(Network *network, const MixedModel *mixed, const char *path, const char *data,
                     Error *error) {
    const bool is_whole = strcmp(data, "-") == 0;
    const ModelFiles files = {fopen(path, "wb"), is_whole ? NULL : fopen(data, "wb"), data};
    const bool ok = files.file && (is_whole || files.data)
                        ? model_write(network, mixed->model, &files, error)
                        : fail(error, "cannot write %s", path);
    const bool is_closed = !files.file || fclose(files.file) == 0;
    return (!files.data || fclose(files.data) == 0) && is_closed && ok;
}

static bool convert(const FlatModel *flat, Format format, char **arguments, Error *error) {
    Converter converter = {0};
    MixedModel mixed = {0};
    bool *keep = allocate(flat->node_count, sizeof *keep, error);
    bool ok = keep != NULL;
    for (char **name = arguments + 2; ok && *name; name++) {
        ok = flat_find_node(flat, *name) != NO_INDEX || fail(error, "there is no node %s", *name);
        if (ok) {
            keep[flat_find_node(flat, *name)] = true;
        }
    }
    ok = ok && converter_open(&converter, flat, format, error) &&
         converter_rewrite(&converter, keep, &mixed, error) &&
         write_to(flat->network, &mixed, arguments[0], arguments[1], error);
    mixed_model_free(&mixed);
    converter_close(&converter);
    free(keep);
    return ok;
}

int main(int count, char **arguments) {
    if (count < 5) {
        print_operators();
        return 0;
    }
    Network network;
    FlatModel flat;
    Error error;
    const Format format = strcmp(arguments[1], "bf16") == 0 ? FORMAT_BF16 : FORMAT_FP16;
    // The rewriter needs no sizes, so open ones are no obstacle.
    const bool ok =
        (network_read(arguments[2], &(NetworkSizing){0}, &network, &error) || network.message) &&
        onnx_flatten(&network, &flat, &error) && convert(&flat, format, arguments + 3, &error);
    network_free(&network);
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
    }
    return ok ? 0 : 1;
}
