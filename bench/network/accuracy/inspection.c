#include "network/accuracy/inspection.h"

#include "process/child.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

// Of layers' activations. A layer that would go beyond it is checked on its weights alone.
#define MOST_CAPTURED_BYTES (512 * MIB)

// The worker is a copy of this process, so it has the network and the feeds already.
typedef struct {
    Inference inference;
    void *findings; // in shared memory
} InspectionRequest;

// Zeroed; NULL on failure.
static void *shared_allocate(size_t bytes, Error *error) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        error_set(error, STATUS_OUT_OF_MEMORY, "cannot share %s with a worker: %s",
                  text_bytes((double)bytes).text, strerror(errno));
        return NULL;
    }
    return memory;
}

// Gives out room from `floats`, or only counts it where `captures` is NULL. Returns the count.
static size_t place_captures(const Network *network, CapturedOperand (*captures)[MOST_OPERANDS],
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
    const size_t outputs = onnx_model(network)->graph->n_output;
    const size_t bytes = sizeof(Inspection) + network->node_count * sizeof(NodeReport) +
                         outputs * sizeof(OutputReport) +
                         network->layer_count * MOST_OPERANDS * sizeof(CapturedOperand) +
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
        (void)munmap(inspection, inspection->bytes);
    }
}

static bool inspect(void *context, Error *error) {
    const InspectionRequest *job = context;
    Inspection *inspection = job->findings;
    NodeEdges edges = {0};
    if (!runtime_open(error)) {
        return false;
    }
    text_copy(inspection->runtime, sizeof inspection->runtime, runtime_version());
    inspection->has_ranges = ranges_check(&job->inference, inspection, &edges, error);
    const bool ok =
        inspection->has_ranges && emulation_run(&job->inference, &edges, inspection, error);
    free(edges.edges);
    return ok;
}

Inspection *inspect_network(Inference inference, double timeout_s, Error *error) {
    Inspection *inspection = inspection_new(inference.network, error);
    Error failure;
    if (inspection &&
        !child_call(inspect, &(InspectionRequest){inference, inspection}, timeout_s, &failure)) {
        inspection->failure = failure;
    }
    return inspection;
}

static bool trace_dims(void *context, Error *error) {
    const InspectionRequest *job = context;
    return runtime_open(error) && runtime_dims_trace(&job->inference, job->findings, error);
}

bool runtime_dims_find(Inference inference, bool is_made_up, double timeout_s, KnownDims *known,
                       size_t *count, Error *error) {
    const size_t tensors = max_size(inference.network->tensor_count, 1);
    KnownDims *found = shared_allocate(tensors * sizeof *found, error);
    if (!found) {
        return false;
    }
    const bool ok =
        child_call(trace_dims, &(InspectionRequest){inference, found}, timeout_s, error);
    for (size_t i = 0; i < tensors; i++) {
        if (found[i].name && !(is_made_up && found[i].follows_values)) {
            known[(*count)++] = found[i];
        }
    }
    (void)munmap(found, tensors * sizeof *found);
    return ok;
}
