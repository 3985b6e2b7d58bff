// Chooses a network's reader, and finishes what all formats share.
#include "network/batch.h"
#include "network/foreign.h"
#include "network/onnx/onnx.h"
#include "network/tflite/tflite.h"
#include "support/text.h"
#include "support/unicode.h"

#include <stdlib.h>
#include <string.h>

#define MOST_MODEL_BYTES (2048 * MIB) // both formats' own limit

static int by_label_then_place(const void *a, const void *b) {
    const Layer *first = *(Layer *const *)a;
    const Layer *second = *(Layer *const *)b;
    const int order = strcmp(first->label, second->label);
    return order != 0 ? order : (first > second) - (first < second);
}

// Nodes may share a name, so later ones get a number: "conv (2)".
static bool label_layers(Network *network, Error *error) {
    char label[MOST_NAME_BYTES + 64];
    Layer **sorted = network_allocate(network, network->layer_count, sizeof(Layer *), error);
    for (size_t i = 0; sorted && i < network->layer_count; i++) {
        Layer *layer = sorted[i] = &network->layers[i];
        text_format(label, sizeof label, layer->part[0] ? "%s (%s)" : "%s%s",
                    network->nodes[layer->node].label, layer->part);
        if (!(layer->label = network_text(network, label, strlen(label), error))) {
            return false;
        }
    }
    if (!sorted) {
        return false;
    }
    qsort(sorted, network->layer_count, sizeof(Layer *), by_label_then_place);
    for (size_t first = 0, i = 1; i < network->layer_count; i++) {
        if (strcmp(sorted[first]->label, sorted[i]->label) != 0) {
            first = i;
            continue;
        }
        text_format(label, sizeof label, "%s (%zu)", sorted[i]->label, i - first + 1);
        if (!(sorted[i]->label = network_text(network, label, strlen(label), error))) {
            return false;
        }
    }
    return true;
}

static bool read_once(const char *path, const NetworkSizing *sizing, Network *network,
                      Error *error) {
    *network = (Network){.path = path, .sizes = ""};
    MappedFile file = {NULL, 0};
    const bool mapped = network_map(network, path, &file, error);
    network->bytes = file.bytes;
    network->size = file.size;
    bool ok = mapped && (file.size <= MOST_MODEL_BYTES ||
                         fail(error, "it has %s, and a model's own file may have at most 2 GiB",
                              text_bytes((double)file.size).text));
    const bool is_tflite = file.size >= 8 && memcmp(file.bytes + 4, "TFL3", 4) == 0;
    ok = ok && (is_tflite ? tflite_read : onnx_read)(network, sizing, error) &&
         label_layers(network, error);
    if (ok) {
        return true;
    }
    const char *advice = is_tflite || network->message ? NULL : foreign_advice(path, &file);
    if (mapped || advice) {
        error_set(error, STATUS_ERROR, "%.150s: %s", path, advice ? advice : error->message);
    }
    unicode_clean(error->message);
    return false;
}

static bool guess_holds(const Network *network, NetworkSizing sizing) {
    Network doubled;
    Error ignored;
    sizing.unstated = UNSTATED_IS_DOUBLED;
    const bool holds = read_once(network->path, &sizing, &doubled, &ignored) &&
                       batch_is_borne_out(network, &doubled);
    network_free(&doubled);
    return holds;
}

bool network_read(const char *path, const NetworkSizing *sizing, Network *network, Error *error) {
    if (!read_once(path, sizing, network, error)) {
        return false;
    }
    if (network->batch_guess == GUESS_NONE || guess_holds(network, *sizing)) {
        return true;
    }
    NetworkSizing without_guess = *sizing;
    without_guess.unstated = UNSTATED_IS_ASKED_FOR;
    network_free(network);
    return read_once(path, &without_guess, network, error);
}
