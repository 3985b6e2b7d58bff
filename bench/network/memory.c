#include "network/memory.h"

#include <stdlib.h>

static MemoryAmount amount_of(const Tensor *tensor) {
    const ElementTypeInfo *type = &element_types[tensor->type];
    if (!tensor->has_dims) {
        return (MemoryAmount){0, 0};
    }
    // Narrow integers are quantised reals, and an unknown type is most likely a real too.
    if (type->is_real || (type->bits <= 8 && tensor->type != ELEMENT_BOOL)) {
        return (MemoryAmount){
            .elements = (double)(dims_elements(&tensor->dims) * max_size(tensor->packing, 1))};
    }
    return (MemoryAmount){.fixed_bytes = (double)tensor_bytes(tensor)};
}

static void add_to(MemoryAmount *total, MemoryAmount amount, double sign) {
    total->elements += sign * amount.elements;
    total->fixed_bytes += sign * amount.fixed_bytes;
}

static double bytes_in_fp32(MemoryAmount amount) {
    return sizeof(float) * amount.elements + amount.fixed_bytes;
}

static void count_weights(const Network *network, NetworkMemory *memory) {
    double by_type[ELEMENT_COUNT] = {0};
    for (size_t i = 0; i < network->tensor_count; i++) {
        const Tensor *tensor = &network->tensors[i];
        if (tensor->is_weight && tensor->has_dims) {
            const ElementType type = tensor->packing == 2 ? ELEMENT_UINT4 : tensor->type;
            add_to(&memory->weights, amount_of(tensor), 1);
            memory->stored_bytes += (double)tensor_bytes(tensor);
            by_type[type] += amount_of(tensor).elements;
            memory->stored_as =
                by_type[type] > by_type[memory->stored_as] ? type : memory->stored_as;
        }
    }
}

// The nodes that need a tensor. `end` is one past the last, and 0 if none does.
typedef struct {
    size_t first, end;
} Lifetime;

static void find_lifetimes(const Network *network, Lifetime *lives) {
    for (size_t i = 0; i < network->node_count; i++) {
        const Node *node = &network->nodes[i];
        for (size_t j = 0; !node->is_idle && j < node->input_count + node->output_count; j++) {
            const size_t tensor =
                j < node->input_count ? node->inputs[j] : node->outputs[j - node->input_count];
            if (tensor != NO_INDEX) {
                const bool begins = lives[tensor].end == 0 && !network->tensors[tensor].is_input;
                lives[tensor] = (Lifetime){begins ? i : lives[tensor].first, i + 1};
            }
        }
    }
}

// `changes` says what comes and goes before each node.
static void find_peak(const Network *network, const Lifetime *lives, MemoryAmount *changes,
                      NetworkMemory *memory) {
    for (size_t i = 0; i < network->tensor_count; i++) {
        const Tensor *tensor = &network->tensors[i];
        if (!tensor->is_constant && lives[i].end > 0) {
            const size_t end = tensor->is_output ? network->node_count : lives[i].end;
            add_to(&changes[lives[i].first], amount_of(tensor), 1);
            add_to(&changes[end], amount_of(tensor), -1);
            memory->unsized += !tensor->has_dims;
        }
    }
    MemoryAmount live = {0, 0};
    for (size_t i = 0; i < network->node_count; i++) {
        add_to(&live, changes[i], 1);
        if (bytes_in_fp32(live) > bytes_in_fp32(memory->peak)) {
            memory->peak = live;
            memory->peak_node = i;
        }
    }
}

bool network_memory(const Network *network, NetworkMemory *memory, Error *error) {
    *memory = (NetworkMemory){.peak_node = NO_INDEX};
    Lifetime *lives = allocate(network->tensor_count, sizeof *lives, error);
    MemoryAmount *changes = allocate(network->node_count + 1, sizeof *changes, error);
    const bool ok = lives && changes;
    if (ok) {
        count_weights(network, memory);
        find_lifetimes(network, lives);
        find_peak(network, lives, changes, memory);
    }
    free(lives);
    free(changes);
    return ok;
}
