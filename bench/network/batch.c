#include "network/batch.h"

double batch_factor(const Network *network, size_t batch) {
    return batch > 0 && network->batch > 0 ? (double)batch / (double)network->batch : 1;
}

bool batch_may_be_length(const Dims *dims) {
    return dims->rank == 3 && dims->at[1] == 1;
}

typedef enum {
    EVIDENCE_NONE,
    EVIDENCE_FOR,
    EVIDENCE_AGAINST
} BatchEvidence;

// A batch repeats the same work. A length adds steps, pixels or terms, or both rows and columns.
// Either adds rows to a product with weights.
static BatchEvidence evidence_of(const Layer *layer, const Layer *doubled) {
    const GemmShape *a = &layer->shape.gemm;
    const GemmShape *b = &doubled->shape.gemm;
    if (layer->reason || doubled->reason) {
        return EVIDENCE_NONE;
    }
    if (layer->count != doubled->count || layer->shape.workload != doubled->shape.workload) {
        return EVIDENCE_AGAINST;
    }
    if (layer->shape.workload == WORKLOAD_CONV) {
        Shape same_batch = doubled->shape;
        same_batch.conv.n = layer->shape.conv.n;
        if (shape_compare(&same_batch, &layer->shape) != 0) {
            return EVIDENCE_AGAINST;
        }
        return doubled->shape.conv.n != layer->shape.conv.n ? EVIDENCE_FOR : EVIDENCE_NONE;
    }
    if (layer->shape.workload != WORKLOAD_GEMM || a->k != b->k || (a->m != b->m && a->n != b->n)) {
        return EVIDENCE_AGAINST;
    }
    const bool widens_each_step = layer->count > 1 && a->n != b->n;
    return a->batch != b->batch || widens_each_step ? EVIDENCE_FOR : EVIDENCE_NONE;
}

bool batch_guess_holds(const Network *network, const Network *doubled) {
    // Where the size chooses a branch, the layers cannot be paired.
    const size_t pairs = network->layer_count == doubled->layer_count ? network->layer_count : 0;
    bool is_supported = network->batch_guess != BATCH_GUESS_DOUBTFUL;
    for (size_t i = 0; i < pairs; i++) {
        const BatchEvidence evidence = evidence_of(&network->layers[i], &doubled->layers[i]);
        if (evidence == EVIDENCE_AGAINST) {
            return false;
        }
        is_supported |= evidence == EVIDENCE_FOR;
    }
    return is_supported;
}

bool batch_remark(Network *network, const char *dimension, size_t size, Error *error) {
    return network_remark(
        network, error,
        "dimension '%.200s' is taken to be a batch of %zu; --batch or --dim sets it", dimension,
        size);
}

static bool has_convolution(const Network *network) {
    for (size_t i = 0; i < network->layer_count; i++) {
        if (!network->layers[i].reason && network->layers[i].shape.workload == WORKLOAD_CONV) {
            return true;
        }
    }
    return false;
}

bool batch_check(const Network *network, size_t batch, Error *error) {
    if (batch > 0 && network->batch == 0) {
        return fail(error, "--batch: its inputs have no batch dimension; --dim sets the others");
    }
    if (network->batch_is_open || network->batch == 1 || batch_factor(network, batch) == 1) {
        return true;
    }
    const Tensor *input = &network->tensors[network->batch_input];
    return !batch_may_be_length(&input->dims) || has_convolution(network) ||
           fail(error,
                "--batch: input '%.100s' is %s, so its first axis may be a length and no batch; "
                "export it with an open batch",
                input->name, dims_text(&input->dims).text);
}

static bool reads_only_constants(const Network *network, const Node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NO_INDEX && !network->tensors[node->inputs[i]].is_constant) {
            return false;
        }
    }
    return node->input_count > 0;
}

bool layer_at_batch(const Network *network, const Layer *layer, size_t batch, Layer *scaled,
                    Error *error) {
    *scaled = *layer;
    layer_forget_tensors(scaled);
    if (batch_factor(network, batch) == 1 ||
        reads_only_constants(network, &network->nodes[layer->node])) {
        return true;
    }
    scaled->flops *= batch_factor(network, batch);
    if (layer->reason) {
        return true;
    }
    size_t *const growing[WORKLOAD_COUNT] = {[WORKLOAD_CONV] = &scaled->shape.conv.n,
                                             [WORKLOAD_GEMM] = layer->shares_weights
                                                                   ? &scaled->shape.gemm.n
                                                                   : &scaled->shape.gemm.batch};
    size_t *size = growing[layer->shape.workload];
    if (!size || *size % network->batch != 0 ||
        __builtin_mul_overflow(*size / network->batch, batch, size)) {
        return fail(error, "--batch: layer '%.100s' does not scale from a batch of %zu to %zu",
                    layer->label, network->batch, batch);
    }
    return shape_validate(&scaled->shape, error);
}
