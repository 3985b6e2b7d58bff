#include "network/onnx/graph.h"
#include "network/onnx/survey.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FUNCTIONS = 5000
};

static int by_name(const void *a, const void *b) {
    return strcmp((*(const KnownDims *const *)a)->name, (*(const KnownDims *const *)b)->name);
}

static bool index_known(Reader *reader, const NetworkSizing *sizing) {
    reader->known =
        network_allocate(reader->network, sizing->known_count, sizeof(KnownDims *), reader->error);
    if (!reader->known) {
        return false;
    }
    for (size_t i = 0; i < sizing->known_count; i++) {
        if (sizing->known[i].name) {
            reader->known[reader->known_count++] = &sizing->known[i];
        }
    }
    qsort(reader->known, reader->known_count, sizeof(KnownDims *), by_name);
    return true;
}

// Older files list their weights among the inputs.
static bool add_inputs(Reader *reader, const Scope *scope, const NetworkSizing *sizing) {
    Network *network = reader->network;
    const Onnx__GraphProto *graph = scope->graph;
    const Onnx__ValueInfoProto **inputs =
        network_allocate(network, graph->n_input, sizeof(void *), reader->error);
    size_t count = 0;
    for (size_t i = 0; inputs && i < graph->n_input; i++) {
        if (!scope_find(scope, or_empty(graph->input[i]->name))->is_defined) {
            graph_define(scope, graph->input[i]->name, network->tensor_count + count);
            inputs[count++] = graph->input[i];
        }
    }
    return inputs &&
           onnx_add_inputs(network, inputs, count, sizing, &reader->symbols, reader->error);
}

static bool mark_outputs(const Reader *reader, const Scope *scope) {
    for (size_t i = 0; i < scope->graph->n_output; i++) {
        size_t tensor = 0;
        if (!graph_result(reader, scope, scope->graph->output[i]->name, &tensor)) {
            return false;
        }
        reader->network->tensors[tensor].is_output = true;
    }
    return true;
}

bool onnx_read(Network *network, const NetworkSizing *sizing, Error *error) {
    const Onnx__ModelProto *model = onnx_unpack(network, error);
    if (!model) {
        return false;
    }
    if (model->n_functions > MOST_FUNCTIONS) {
        return fail(error, "a network may have at most %d functions", MOST_FUNCTIONS);
    }
    network->format = NETWORK_ONNX;
    network->message = model;
    Reader reader = {.network = network, .model = model, .error = error};
    Scope scope = {.graph = model->graph,
                   .opset = standard_opset(model->opset_import, model->n_opset_import, 1)};
    return onnx_survey(network, model, error) && index_known(&reader, sizing) &&
           graph_open(&reader, &scope) && add_inputs(&reader, &scope, sizing) &&
           graph_walk(&reader, &scope) && mark_outputs(&reader, &scope);
}
