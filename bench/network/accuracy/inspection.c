#include "network/accuracy/inspection.h"

#include "network/accuracy/emulation.h"
#include "network/accuracy/ranges.h"
#include "network/accuracy/runtime_job.h"
#include "support/text.h"

#include <stdlib.h>

// Of layers' activations. A layer that would go beyond it is checked on its weights alone.
#define MOST_CAPTURED_BYTES (512 * MIB)

// Gives out room from `floats`, or only counts it where `captures` is NULL. Returns the count.
static size_t place_captures(const Network *network, Capture (*captures)[MOST_OPERANDS],
                             float *floats) {
    size_t used = 0;
    for (size_t i = 0; i < network->layer_count; i++) {
        const Layer *layer = &network->layers[i];
        for (size_t j = 0; !layer->reason && j < MOST_OPERANDS; j++) {
            const size_t tensor = layer->operands[j].tensor;
            const size_t count = dims_elements(&layer->operands[j].dims);
            if (tensor == NO_INDEX || network_has_values(network, tensor) ||
                count > MOST_CAPTURED_BYTES / sizeof(float) - used) {
                continue;
            }
            if (captures) {
                captures[i][j].values = floats + used;
            }
            used += count;
        }
    }
    return used;
}

static Inspection *inspection_new(const Network *network, Error *error) {
    const size_t outputs = ((const Onnx__ModelProto *)network->message)->graph->n_output;
    const size_t bytes = sizeof(Inspection) + network->node_count * sizeof(NodeReport) +
                         outputs * sizeof(OutputReport) +
                         network->layer_count * MOST_OPERANDS * sizeof(Capture) +
                         place_captures(network, NULL, NULL) * sizeof(float);
    Inspection *inspection = shared_allocate(bytes, error);
    if (!inspection) {
        return NULL;
    }
    inspection->bytes = bytes;
    inspection->nodes = (void *)(inspection + 1);
    inspection->outputs = (void *)(inspection->nodes + network->node_count);
    inspection->captures = (void *)(inspection->outputs + outputs);
    (void)place_captures(network, inspection->captures,
                         (void *)(inspection->captures + network->layer_count));
    for (size_t i = 0; i < network->node_count; i++) {
        inspection->nodes[i] =
            (NodeReport){.makes_only_reals = true, .figure = NAN, .largest = NAN, .sum = NAN};
    }
    return inspection;
}

void inspection_free(Inspection *inspection) {
    if (inspection) {
        shared_free(inspection, inspection->bytes);
    }
}

static bool inspect(const Inference *inference, const char *runtime, void *context, Error *error) {
    Inspection *inspection = context;
    Edges edges = {0};
    text_copy(inspection->runtime, sizeof inspection->runtime, runtime);
    inspection->has_ranges = ranges_survey(inference, inspection, &edges, error);
    const bool ok = inspection->has_ranges && emulation_run(inference, &edges, inspection, error);
    free(edges.edges);
    return ok;
}

Inspection *inspect_network(Inference inference, double timeout_s, Error *error) {
    Inspection *inspection = inspection_new(inference.network, error);
    Error failure;
    if (inspection &&
        !runtime_job_run((RuntimeJob){inference, inspect, inspection}, timeout_s, &failure)) {
        inspection->failure = failure;
    }
    return inspection;
}
