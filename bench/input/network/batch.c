#include "input/network/batch.h"

double batch_factor(const Network *network, size_t batch) {
    return batch > 0 && network->batch > 0 ? (double)batch / (double)network->batch : 1;
}

static bool reads_only_constants(const Network *network, const Node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NO_INDEX && !network->tensors[node->inputs[i]].is_constant) {
            return false;
        }
    }
    return node->input_count > 0;
}

static size_t *size_that_grows(Layer *layer) {
    if (layer->shape.workload == WORKLOAD_CONV) {
        return &layer->shape.conv.n;
    }
    return layer->shares_weights ? &layer->shape.gemm.n : &layer->shape.gemm.batch;
}

bool layer_at_batch(const Network *network, const Layer *layer, size_t batch, Layer *scaled,
                    Error *error) {
    *scaled = *layer;
    layer_forget_tensors(scaled);
    if (batch > 0 && network->batch == 0) {
        return fail(error, "--batch: its inputs have no batch dimension");
    }
    if (batch_factor(network, batch) == 1 ||
        reads_only_constants(network, &network->nodes[layer->node])) {
        return true;
    }
    scaled->flops *= batch_factor(network, batch);
    if (layer->reason) {
        return true;
    }
    size_t *size = size_that_grows(scaled);
    if (__builtin_mul_overflow(*size, batch, size) || *size % network->batch != 0) {
        return fail(error, "--batch: layer '%.100s' does not scale from a batch of %zu to %zu",
                    layer->label, network->batch, batch);
    }
    *size /= network->batch;
    return shape_validate(&scaled->shape, error);
}
