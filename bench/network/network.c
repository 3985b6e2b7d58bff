#include "network/network.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

bool network_add_tensor(Network *network, const Tensor *tensor, Error *error) {
    if (network->tensor_count == MOST_TENSORS) {
        return fail(error, "a network may have at most %d tensors", MOST_TENSORS);
    }
    Tensor *tensors = grow(network->tensors, network->tensor_count, sizeof *tensors, error);
    if (!tensors) {
        return false;
    }
    network->tensors = tensors;
    tensors[network->tensor_count] = *tensor;
    tensors[network->tensor_count++].producer = NO_INDEX;
    return true;
}

static const char *label_of(Network *network, const Node *node, Error *error) {
    const char *name = node->label ? node->label : node->name;
    for (size_t i = 0; !name[0] && i < node->output_count; i++) {
        name = node->outputs[i] == NO_INDEX ? "" : network->tensors[node->outputs[i]].name;
    }
    return network_label(network, name[0] ? name : node->op_type, error);
}

bool network_add_node(Network *network, const Node *node, Error *error) {
    if (network->node_count == MOST_NODES) {
        return fail(error, "a network may have at most %d nodes", MOST_NODES);
    }
    const char *label = label_of(network, node, error);
    Node *nodes = label ? grow(network->nodes, network->node_count, sizeof *nodes, error) : NULL;
    if (!nodes) {
        return false;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NO_INDEX) {
            network->tensors[node->outputs[i]].producer = network->node_count;
        }
    }
    network->nodes = nodes;
    nodes[network->node_count] = *node;
    nodes[network->node_count++].label = label;
    return true;
}

static bool is_empty(const Shape *shape) {
    const GemmShape *g = &shape->gemm;
    const ConvShape *c = &shape->conv;
    return shape->workload == WORKLOAD_GEMM
               ? !(g->m && g->n && g->k && g->batch)
               : !(c->n && c->c && c->h && c->w && c->k && c->r && c->s && c->stride_h &&
                   c->stride_w && c->dilation_h && c->dilation_w && c->groups);
}

bool network_add_layer(Network *network, const Layer *layer, Error *error) {
    Layer copy = *layer;
    Error invalid;
    if (!copy.reason && is_empty(&copy.shape)) {
        copy.reason = "one of its sizes is 0";
    } else if (!copy.reason && !shape_validate(&copy.shape, &invalid)) {
        copy.reason = invalid.message;
    }
    if (copy.reason) {
        layer_forget_tensors(&copy);
        if (!(copy.reason = network_text(network, copy.reason, strlen(copy.reason), error))) {
            return false;
        }
    } else {
        copy.flops = shape_flops(&copy.shape);
    }
    copy.count = max_size(copy.count, 1);
    copy.part = copy.part ? network_text(network, copy.part, strlen(copy.part), error) : "";
    Layer *layers =
        copy.part ? grow(network->layers, network->layer_count, sizeof *layers, error) : NULL;
    if (!layers) {
        return false;
    }
    network->layers = layers;
    layers[network->layer_count++] = copy;
    return true;
}

bool network_lacks_dims(const Network *network) {
    for (size_t i = 0; i < network->layer_count; i++) {
        const Node *node = &network->nodes[network->layers[i].node];
        for (size_t j = 0; network->layers[i].reason && !node->is_idle && j < node->input_count;
             j++) {
            if (node->inputs[j] != NO_INDEX && !network->tensors[node->inputs[j]].has_dims) {
                return true;
            }
        }
    }
    return false;
}

size_t network_find_tensor(const Network *network, const char *name) {
    for (size_t i = 0; i < network->tensor_count; i++) {
        const Tensor *tensor = &network->tensors[i];
        const bool is_inner =
            tensor->producer != NO_INDEX && network->nodes[tensor->producer].is_inner;
        if (!is_inner && strcmp(tensor->name, name) == 0) {
            return i;
        }
    }
    return NO_INDEX;
}

bool network_has_values(const Network *network, size_t tensor) {
    const Tensor *at = &network->tensors[tensor];
    while (!at->data && at->source) {
        at = &network->tensors[at->source->tensor];
    }
    return at->data && at->has_dims && element_types[at->type].is_readable;
}

// NOLINTNEXTLINE(misc-no-recursion): the readers keep chains of sources short
float *network_values(const Network *network, size_t tensor, Error *error) {
    const Tensor *wanted = &network->tensors[tensor];
    if (!network_has_values(network, tensor)) {
        error_set(error, STATUS_UNSUPPORTED, "the file does not hold the values of %s",
                  wanted->name);
        return NULL;
    }
    const size_t count = dims_elements(&wanted->dims);
    float *values = allocate(max_size(count, 1), sizeof *values, error);
    if (values && wanted->data) {
        for (size_t i = 0; i < count; i++) {
            values[i] = (float)element_value(wanted->type, wanted->data, i);
        }
    } else if (values) {
        float *source = network_values(network, wanted->source->tensor, error);
        if (!source) {
            free(values);
            return NULL;
        }
        view_gather(wanted->source, source, values);
        free(source);
    }
    return values;
}
