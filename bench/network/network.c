#include "network/network.h"

#include "support/text.h"
#include "support/unicode.h"

#include <stdio.h>
#include <stdlib.h>

void *network_allocate(Network *network, size_t count, size_t size, Error *error) {
    // A small file must not be able to unfold into all the machine's memory.
    const size_t most = 10 * network->size + 256 * MIB;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > most - network->allocated) {
        error_set(error, STATUS_ERROR, "reading it would take more than %s of memory",
                  text_bytes((double)most).text);
        return NULL;
    }
    network->allocated += bytes;
    void *memory = arena_take(&network->arena, bytes, 1);
    if (!memory) {
        *error = network->arena.failure;
    }
    return memory;
}

void network_free(Network *network) {
    for (NetworkFile *file = network->files; file; file = file->next) {
        file_unmap(&file->file);
    }
    arena_free(&network->arena);
    free(network->nodes);
    free(network->tensors);
    free(network->layers);
    *network = (Network){.path = NULL};
}

const char *network_text(Network *network, const char *text, size_t length, Error *error) {
    char *copy = network_allocate(network, length + 1, 1, error);
    return copy ? memcpy(copy, text, length) : NULL;
}

__attribute__((format(printf, 3, 0))) static const char *
format_label(Network *network, Error *error, const char *format, va_list arguments) {
    char whole[2 * MOST_NAME_BYTES];
    char label[MOST_NAME_BYTES + 1];
    vsnprintf(whole, sizeof whole, format, arguments);
    text_copy(label, sizeof label, whole);
    unicode_clean(label);
    return network_text(network, label, strlen(label), error);
}

const char *network_label(Network *network, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *label = format_label(network, error, format, arguments);
    va_end(arguments);
    return label;
}

bool network_remark(Network *network, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_label(network, error, format, arguments);
    va_end(arguments);
    if (!text) {
        return false;
    }
    NetworkRemark **place = &network->remarks;
    while (*place && strcmp((*place)->text, text) != 0) {
        place = &(*place)->next;
    }
    if (!*place && !(*place = network_allocate(network, 1, sizeof **place, error))) {
        return false;
    }
    (*place)->text = text;
    return true;
}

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
    return network_label(network, error, "%s", name[0] ? name : node->op_type);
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
    return (shape->workload == WORKLOAD_GEMM && !(g->m && g->n && g->k && g->batch)) ||
           (shape->workload == WORKLOAD_CONV &&
            !(c->n && c->c && c->h && c->w && c->k && c->r && c->s));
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
    Layer *layers = grow(network->layers, network->layer_count, sizeof *layers, error);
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

bool network_set_source(Network *network, Tensor *tensor, const TensorView *view, Error *error) {
    TensorView *source = network_allocate(network, 1, sizeof *source, error);
    tensor->source = source ? memcpy(source, view, sizeof *view) : NULL;
    return source != NULL;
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
    float *source = wanted->data ? NULL : network_values(network, wanted->source->tensor, error);
    float *values = wanted->data || source ? allocate(count, sizeof *values, error) : NULL;
    if (values && source) {
        view_gather(wanted->source, source, values);
    }
    for (size_t i = 0; values && !source && i < count; i++) {
        values[i] = (float)element_value(wanted->type, wanted->data, i);
    }
    free(source);
    return values;
}
