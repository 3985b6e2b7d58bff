#include "inference/inspection.h"

#include "core/text.h"
#include "inference/emulation.h"
#include "inference/ranges.h"
#include "run/child.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Of layers' activations. A layer that would go beyond it is checked on its weights alone.
#define MOST_CAPTURED_BYTES (512 * MIB)

typedef struct Errand {
    Trip trip;
    bool (*work)(const struct Errand *errand, const char *runtime, Error *error);
    void *shared;
    bool is_made_up;
} Errand;

static void pulse(void) {
    const Reply reply = {.kind = REPLY_PHASE, .phase = {.step = STEP_INFERRING}};
    if (!packet_send(WORKER_SOCKET, &reply, sizeof reply)) {
        _exit(EXIT_FAILURE);
    }
}

static void serve(void *context) {
    const Errand *errand = context;
    const char *runtime = NULL;
    Request request;
    Reply end = {.kind = REPLY_END};
    if (request_receive(WORKER_SOCKET, &request) && runtime_open(&runtime, &end.outcome) &&
        errand->work(errand, runtime, &end.outcome)) {
        end.outcome.status = STATUS_OK;
    }
    (void)packet_send(WORKER_SOCKET, &end, sizeof end);
}

static void ignore(void *context, const Reply *reply) {
    (void)context;
    (void)reply;
}

// The worker is a copy of this process, so it has the network and the feeds already.
static bool send_worker(Errand errand, double timeout_s, Error *error) {
    const Patience patience = {.timeout_s = timeout_s};
    Child child = {.patience = &patience, .serve = serve, .serve_context = &errand};
    errand.trip.pulse = pulse;
    const bool done = child_ask(&child, &(Request){.kind = REQUEST_LIST}, ignore, NULL, error);
    child_stop(&child);
    return done;
}

static void *share(size_t bytes, Error *error) {
    void *memory = mmap(NULL, max_size(1, bytes), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        error_set(error, STATUS_OUT_OF_MEMORY, "cannot share %s with a worker: %s",
                  text_bytes((double)bytes).text, strerror(errno));
        return NULL;
    }
    return memory;
}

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
    Inspection *inspection = share(bytes, error);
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

static bool inspect(const Errand *errand, const char *runtime, Error *error) {
    Inspection *inspection = errand->shared;
    Edges edges = {0};
    text_copy(inspection->runtime, sizeof inspection->runtime, runtime);
    inspection->has_ranges = ranges_survey(&errand->trip, inspection, &edges, error);
    const bool ok =
        inspection->has_ranges && emulation_run(&errand->trip, &edges, inspection, error);
    free(edges.edges);
    return ok;
}

Inspection *inspect_network(Trip trip, double timeout_s, Error *error) {
    Inspection *inspection = inspection_new(trip.network, error);
    Error failure;
    if (inspection &&
        !send_worker((Errand){trip, inspect, inspection, false}, timeout_s, &failure)) {
        inspection->failure = failure;
    }
    return inspection;
}

enum {
    MARK_BY_CHANCE = 1 // its size depends on made-up values
};

static bool note_dims(void *context, const Visit *visit, Error *error) {
    (void)error;
    static const char *const choosers[] = {"NonZero", "NonMaxSuppression", "Compress", "Unique",
                                           NULL};
    const Errand *errand = context;
    const Network *network = errand->trip.network;
    KnownDims *found = errand->shared;
    unsigned marks = errand->is_made_up && !visit->is_constant && node_among(visit->node, choosers)
                         ? MARK_BY_CHANCE
                         : 0;
    for (size_t i = 0; i < visit->session.input_count; i++) {
        marks |= visit->inputs[i]->marks;
    }
    const Node *node = visit->index == NO_INDEX ? NULL : &network->nodes[visit->index];
    for (size_t i = 0; i < visit->session.output_count; i++) {
        const Value *value = visit->outputs[i]->lanes[LANE_EXACT];
        visit->outputs[i]->marks = marks;
        for (size_t j = 0; node && !marks && !value->is_sequence && j < node->output_count; j++) {
            const Tensor *tensor =
                node->outputs[j] == NO_INDEX ? NULL : &network->tensors[node->outputs[j]];
            if (tensor && !tensor->has_dims && value->type != ELEMENT_UNKNOWN &&
                strcmp(tensor->name, visit->session.output_names[i]) == 0) {
                found[node->outputs[j]] = (KnownDims){tensor->name, value->type, value->dims, NULL};
            }
        }
    }
    return true;
}

static bool find_dims(const Errand *errand, const char *runtime, Error *error) {
    (void)runtime;
    return walk_network(&errand->trip, &(Watcher){.context = (void *)errand, .node = note_dims},
                        error);
}

bool inspect_dims(Trip trip, bool is_made_up, double timeout_s, KnownDims *known, size_t *count,
                  Error *error) {
    const size_t tensors = trip.network->tensor_count;
    KnownDims *found = share(tensors * sizeof *found, error);
    if (!found) {
        return false;
    }
    const bool ok = send_worker((Errand){trip, find_dims, found, is_made_up}, timeout_s, error);
    for (size_t i = 0; i < tensors; i++) {
        if (found[i].name) {
            known[(*count)++] = found[i];
        }
    }
    (void)munmap(found, max_size(1, tensors * sizeof *found));
    return ok;
}
