// What a node does around its layer: scaling, bias, and a transposed convolution's overlaps.
#include "tests/onnx_cases/case.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Network *network;
    float **values; // by tensor, as far as they have been needed or computed
} Run;

static const float *values_at(const Run *run, size_t tensor, Error *error) {
    if (!run->values[tensor]) {
        run->values[tensor] = network_values(run->network, tensor, error);
    }
    return run->values[tensor];
}

static const Onnx__AttributeProto *attribute(const Node *node, const char *name) {
    const Onnx__NodeProto *message = node->message;
    for (size_t i = 0; i < message->n_attribute; i++) {
        if (strcmp(message->attribute[i]->name, name) == 0) {
            return message->attribute[i];
        }
    }
    return NULL;
}

static int64_t listed(const Node *node, const char *name, size_t index, int64_t otherwise) {
    return attribute(node, name) ? attribute(node, name)->ints[index] : otherwise;
}

static float factor(const Node *node, const char *name) {
    return attribute(node, name) ? attribute(node, name)->f : 1;
}

// Where a pixel's tap lands in the output's plane; NO_INDEX where it is cropped.
static size_t landing(const Network *network, const Node *node, size_t pixel, size_t tap) {
    const Dims *image = &network->tensors[node->inputs[0]].dims;
    const Dims *filter = &network->tensors[node->inputs[1]].dims;
    const Dims *output = &network->tensors[node->outputs[0]].dims;
    size_t place = 0;
    for (size_t i = image->rank, span = 1; i-- > 2; span *= output->at[i]) {
        const int64_t stride = listed(node, "strides", i - 2, 1);
        const int64_t dilation = listed(node, "dilations", i - 2, 1);
        const int64_t whole =
            (int64_t)(image->at[i] - 1) * stride + (int64_t)(filter->at[i] - 1) * dilation + 1;
        const int64_t cropped =
            whole + listed(node, "output_padding", i - 2, 0) - (int64_t)output->at[i];
        const int64_t at = (int64_t)(pixel % image->at[i]) * stride +
                           (int64_t)(tap % filter->at[i]) * dilation -
                           listed(node, "pads", i - 2, cropped > 0 ? cropped / 2 : 0);
        if (at < 0 || at >= (int64_t)output->at[i]) {
            return NO_INDEX;
        }
        place += (size_t)at * span;
        pixel /= image->at[i];
        tap /= filter->at[i];
    }
    return place;
}

// Our output is [group][image][pixel][filter][tap].
static void add_overlaps(const Network *network, const Layer *layer, const float *ours,
                         float *output) {
    const Node *node = &network->nodes[layer->node];
    const GemmShape *gemm = &layer->shape.gemm;
    const Dims *dims = &network->tensors[node->outputs[0]].dims;
    const size_t filters = dims->at[1] / gemm->batch;
    const size_t taps = gemm->m / filters;
    const size_t pixels = gemm->n / dims->at[0];
    const size_t plane = dims_elements(dims) / dims->at[0] / dims->at[1];
    for (size_t i = 0; i < gemm->m * gemm->n * gemm->batch; i++) {
        const size_t column = i / gemm->m % gemm->n;
        const size_t channel = i / gemm->m / gemm->n * filters + i % gemm->m / taps;
        const size_t place = landing(network, node, column % pixels, i % taps);
        if (place != NO_INDEX) {
            output[(column / pixels * dims->at[1] + channel) * plane + place] += ours[i];
        }
    }
}

static bool scale_and_add(const Run *run, const Node *node, float *output, Error *error) {
    const Dims *dims = &run->network->tensors[node->outputs[0]].dims;
    const size_t count = dims_elements(dims);
    const bool has_bias = node->input_count > 2 && node->inputs[2] != NO_INDEX;
    const float *bias = has_bias ? values_at(run, node->inputs[2], error) : NULL;
    for (size_t i = 0; i < count; i++) {
        output[i] *= factor(node, "alpha");
        if (bias && strcmp(node->op_type, "Gemm") == 0) {
            const Dims *own = &run->network->tensors[node->inputs[2]].dims;
            const size_t columns = own->rank > 0 ? own->at[own->rank - 1] : 1;
            const size_t rows = own->rank > 1 ? own->at[0] : 1;
            output[i] +=
                factor(node, "beta") * bias[i / dims->at[1] % rows * columns + i % columns];
        } else if (bias) {
            output[i] += bias[i / (count / dims->at[0] / dims->at[1]) % dims->at[1]];
        }
    }
    return bias || !has_bias;
}

static bool run_layer(const Run *run, const Layer *layer, Multiply *multiply, void *context,
                      Error *error) {
    const Node *node = &run->network->nodes[layer->node];
    if (layer->reason) {
        return fail_as(error, STATUS_SKIPPED, "%s", layer->reason);
    }
    if (layer->operands[0].tensor == NO_INDEX) {
        return fail_as(
            error, STATUS_SKIPPED,
            "%s is timed by its products' shapes, but is quantised or more than a product",
            node->op_type);
    }
    const OperandSizes sizes = shape_operands(&layer->shape);
    float *operands[MOST_OPERANDS] = {NULL, NULL};
    float *ours = allocate(sizes.outputs[0], sizeof *ours, error);
    float *output = run->values[node->outputs[0]] = allocate(
        dims_elements(&run->network->tensors[node->outputs[0]].dims), sizeof *output, error);
    bool ok = ours && output;
    for (size_t i = 0; ok && i < MOST_OPERANDS; i++) {
        const float *values = values_at(run, layer->operands[i].tensor, error);
        ok = values && (operands[i] = allocate(sizes.inputs[i], sizeof(float), error)) &&
             (dims_elements(&layer->operands[i].dims) == sizes.inputs[i] ||
              fail(error, "operand %zu is not of the shape's size", i));
        if (ok) {
            view_gather(&layer->operands[i], values, operands[i]);
        }
    }
    ok = ok && multiply(context, &layer->shape, operands, ours, error);
    if (ok && layer->output.tensor == NO_INDEX) {
        add_overlaps(run->network, layer, ours, output);
    } else if (ok) {
        view_scatter(&layer->output, ours, output);
    }
    free(operands[0]);
    free(operands[1]);
    free(ours);
    return ok && scale_and_add(run, node, output, error);
}

bool case_run(const PublishedCase *published, Multiply *multiply, void *context, double *difference,
              Error *error) {
    const Network *network = &published->network;
    const Run run = {network, allocate(network->tensor_count, sizeof(float *), error)};
    bool ok = run.values != NULL;
    for (size_t i = 0; ok && i < network->layer_count; i++) {
        ok = run_layer(&run, &network->layers[i], multiply, context, error);
    }
    *difference = 0;
    for (size_t i = 0; ok && i < published->output_count; i++) {
        const float *values = run.values[published->outputs[i]];
        ok = values || fail_as(error, STATUS_SKIPPED, "other operators follow its layers");
        *difference = ok ? fmax(*difference, case_difference(&published->expected[i], values)) : 0;
    }
    for (size_t i = 0; run.values && i < network->tensor_count; i++) {
        free(run.values[i]);
    }
    free(run.values);
    return ok;
}
