#include "input/network/network.h"

#include "core/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

// Memory that is handed out piece by piece and freed at once, or a mapped file.
struct Block {
    Block *next;
    void *mapping;
    size_t size, used;
    max_align_t memory[];
};

enum {
    BLOCK_BYTES = 64 * 1024
};

static Block *add_block(Block **place, size_t bytes, Error *error) {
    Block *block = allocate(1, sizeof *block + bytes, error);
    if (block) {
        block->next = *place;
        block->size = bytes;
        *place = block;
    }
    return block;
}

void *network_allocate(Network *network, size_t count, size_t size, Error *error) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
        error_set(error, STATUS_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    bytes = round_up(bytes, _Alignof(max_align_t));
    Block *block = network->blocks;
    if (!block || block->size - block->used < bytes) {
        // A large piece gets a block of its own, behind the one that is being filled.
        block = block && bytes > BLOCK_BYTES / 8
                    ? add_block(&block->next, bytes, error)
                    : add_block(&network->blocks, max_size(bytes, BLOCK_BYTES), error);
    }
    if (!block) {
        return NULL;
    }
    block->used += bytes;
    return (char *)block->memory + block->used - bytes;
}

const char *network_text(Network *network, const char *text, size_t length, Error *error) {
    char *copy = network_allocate(network, length + 1, 1, error);
    return copy ? memcpy(copy, text, length) : NULL;
}

bool network_map(Network *network, int file, const uint8_t **bytes, size_t *size, Error *error) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        return fail(error, "it is not a plain file");
    }
    *bytes = NULL;
    *size = (size_t)status.st_size;
    if (*size == 0) {
        return true;
    }
    Block *block = add_block(&network->blocks, 0, error);
    if (!block) {
        return false;
    }
    void *mapping = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0);
    if (mapping == MAP_FAILED) {
        return fail(error, "it cannot be read: %s", strerror(errno));
    }
    *bytes = block->mapping = mapping;
    block->size = block->used = *size;
    return true;
}

void network_free(Network *network) {
    while (network->blocks) {
        Block *block = network->blocks;
        network->blocks = block->next;
        if (block->mapping) {
            munmap(block->mapping, block->size);
        }
        free(block);
    }
    free(network->nodes);
    free(network->tensors);
    free(network->layers);
    *network = (Network){.path = NULL};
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
    char label[MOST_NAME_BYTES + 1];
    text_copy(label, sizeof label, name[0] ? name : node->op);
    text_flatten(label);
    return network_text(network, label, strlen(label), error);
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
        copy.operands[0].tensor = copy.operands[1].tensor = copy.output.tensor = NO_INDEX;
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
