#include "network/tflite/operators.h"

#include "network/tflite/codes.h"
#include "network/tflite/slide.h"

#include <string.h>

#define MISMATCH "its tensors' stored sizes do not agree"
#define RECURRENT "TFLite's recurrent operators are not split into products; export it to ONNX"
#define VOLUME "3-D convolution is not among our workloads"
#define STABLEHLO "StableHLO operators are not read; export it to ONNX"

// Each operand and the output start as their whole tensors. Returns why there is no shape, or NULL.
typedef const char *Rule(Layer *layer, FlatTable options);

static const char *convolve(Layer *layer, FlatTable options, int64_t code) {
    const Dims *image = &layer->operands[0].dims;
    const Dims *filter = &layer->operands[1].dims;
    if (image->rank != 4 || filter->rank != 4 || image->at[3] % filter->at[3] != 0) {
        return MISMATCH;
    }
    const Slide down = slide_along(code, options, 1, image->at[1], filter->at[1]);
    const Slide across = slide_along(code, options, 2, image->at[2], filter->at[2]);
    const ConvShape conv = {.n = image->at[0],
                            .h = image->at[1],
                            .w = image->at[2],
                            .c = image->at[3],
                            .k = filter->at[0],
                            .r = filter->at[1],
                            .s = filter->at[2],
                            .stride_h = down.stride,
                            .stride_w = across.stride,
                            .pad_top = down.before,
                            .pad_left = across.before,
                            .pad_bottom = down.after,
                            .pad_right = across.after,
                            .dilation_h = down.dilation,
                            .dilation_w = across.dilation,
                            .groups = image->at[3] / filter->at[3]};
    if (!conv.stride_h || !conv.stride_w || !conv.dilation_h || !conv.dilation_w) {
        return "a stride or a dilation is not positive";
    }
    const Dims output = {4, {conv.n, down.positions, across.positions, conv.k}};
    layer->shape = (Shape){.workload = WORKLOAD_CONV, .conv = conv};
    return dims_equal(&layer->output.dims, &output) ? NULL : MISMATCH;
}

static const char *conv_2d(Layer *layer, FlatTable options) {
    return convolve(layer, options, TFLITE_CONV);
}

static const char *depthwise_conv_2d(Layer *layer, FlatTable options) {
    static const size_t filters_first[] = {3, 1, 2, 0};
    if (layer->operands[1].dims.rank != COUNT_OF(filters_first)) {
        return MISMATCH;
    }
    layer->operands[1] = view_permuted(&layer->operands[1], filters_first);
    return convolve(layer, options, TFLITE_DEPTHWISE_CONV);
}

// Each row of the weights by each row of the input.
static const char *multiply_rows(Layer *layer) {
    const Dims *weights = &layer->operands[0].dims;
    const size_t inputs = dims_elements(&layer->operands[1].dims);
    const size_t k = weights->rank >= 2 ? weights->at[weights->rank - 1] : 0;
    if (k == 0 || inputs % k != 0) {
        return MISMATCH;
    }
    layer->shape.workload = WORKLOAD_GEMM;
    layer->shape.gemm = (GemmShape){
        .m = dims_elements(weights) / k, .n = inputs / k, .k = k, .batch = 1, .transpose_a = true};
    layer->shares_weights = true;
    return NULL;
}

static const char *fully_connected(Layer *layer, FlatTable options) {
    (void)options;
    const GemmShape *gemm = &layer->shape.gemm;
    const size_t outputs = dims_elements(&layer->output.dims);
    return multiply_rows(layer) || outputs % gemm->m != 0 || outputs / gemm->m != gemm->n ? MISMATCH
                                                                                          : NULL;
}

// Its arithmetic is one product, whose results are then added into overlapping windows.
static const char *transpose_conv(Layer *layer, FlatTable options) {
    (void)options;
    layer->output.tensor = NO_INDEX;
    return multiply_rows(layer);
}

// Gives it the output's leading axes, over which it repeats where it lacks them.
static bool broadcast(TensorView *view, const Dims *output) {
    TensorView wide = {.tensor = view->tensor, .dims = *output};
    if (view->dims.rank > output->rank) {
        return false;
    }
    for (size_t from = 0, to = output->rank - view->dims.rank; to < output->rank; from++, to++) {
        if (to + 2 >= output->rank || view->dims.at[from] == output->at[to]) {
            wide.dims.at[to] = view->dims.at[from];
            wide.strides[to] = view->strides[from];
        } else if (view->dims.at[from] != 1) {
            return false;
        }
    }
    *view = wide;
    return true;
}

// Row-major, so the right tensor is our first operand.
static const char *batch_matmul(Layer *layer, FlatTable options) {
    TensorView *right = &layer->operands[0];
    TensorView *left = &layer->operands[1];
    const Dims *output = &layer->output.dims;
    if (left->dims.rank < 2 || right->dims.rank < 2 || output->rank < 2) {
        return MISMATCH;
    }
    GemmShape gemm = {.m = output->at[output->rank - 1],
                      .n = output->at[output->rank - 2],
                      .transpose_a = flat_number(options, MATMUL_TRANSPOSE_RIGHT, 1, 0) != 0,
                      .transpose_b = flat_number(options, MATMUL_TRANSPOSE_LEFT, 1, 0) != 0};
    const size_t *of_left = &left->dims.at[left->dims.rank - 2];
    const size_t *of_right = &right->dims.at[right->dims.rank - 2];
    gemm.k = of_left[!gemm.transpose_b];
    gemm.batch = dims_elements(output) / gemm.m / gemm.n;
    if (of_left[gemm.transpose_b] != gemm.n || of_right[gemm.transpose_a] != gemm.k ||
        of_right[!gemm.transpose_a] != gemm.m) {
        return MISMATCH;
    }
    layer->shares_weights = !gemm.transpose_b && right->dims.rank == 2;
    if (layer->shares_weights) {
        gemm.n *= gemm.batch;
        gemm.batch = 1;
    }
    layer->shape = (Shape){.workload = WORKLOAD_GEMM, .gemm = gemm};
    return broadcast(left, output) && (layer->shares_weights || broadcast(right, output))
               ? NULL
               : MISMATCH;
}

typedef struct {
    int code;
    const char *name;
    Rule *rule;
    size_t operands[MOST_OPERANDS]; // among the node's inputs
    const char *reason;             // where it has no rule
} Operator;

static const Operator operators[] = {
    {TFLITE_CONV, "CONV_2D", conv_2d, {0, 1}, NULL},
    {TFLITE_DEPTHWISE_CONV, "DEPTHWISE_CONV_2D", depthwise_conv_2d, {0, 1}, NULL},
    {TFLITE_FULLY_CONNECTED, "FULLY_CONNECTED", fully_connected, {1, 0}, NULL},
    {TFLITE_TRANSPOSE_CONV, "TRANSPOSE_CONV", transpose_conv, {1, 2}, NULL},
    {TFLITE_BATCH_MATMUL, "BATCH_MATMUL", batch_matmul, {1, 0}, NULL},
    {16, "LSTM", .reason = RECURRENT},
    {24, "RNN", .reason = RECURRENT},
    {27, "SVDF", .reason = RECURRENT},
    {35, "UNIDIRECTIONAL_SEQUENCE_RNN", .reason = RECURRENT},
    {44, "UNIDIRECTIONAL_SEQUENCE_LSTM", .reason = RECURRENT},
    {46, "BIDIRECTIONAL_SEQUENCE_RNN", .reason = RECURRENT},
    {52, "BIDIRECTIONAL_SEQUENCE_LSTM", .reason = RECURRENT},
    {132, "CONV_3D", .reason = VOLUME},
    {141, "CONV_3D_TRANSPOSE", .reason = VOLUME},
    {171, "STABLEHLO_CONVOLUTION", .reason = STABLEHLO},
    {197, "STABLEHLO_DOT_GENERAL", .reason = STABLEHLO},
    {173, "STABLEHLO_CUSTOM_CALL", .reason = STABLEHLO},
    {51, "DELEGATE", .reason = "what a delegate computes is unknown"},
    {TFLITE_CUSTOM, "CUSTOM", .reason = "what a custom operator computes is unknown"},
};

// Custom operators of TFLite's detectors and of MediaPipe. Those without a rule hold no product.
static const Operator customs[] = {
    {TFLITE_CUSTOM, "Convolution2DTransposeBias", transpose_conv, {1, 0}, NULL},
    {TFLITE_CUSTOM, "edgetpu-custom-op",
     .reason = "it is compiled for the Edge TPU; give the file that went into that compiler"},
    {TFLITE_CUSTOM, .name = "TFLite_Detection_PostProcess"},
    {TFLITE_CUSTOM, .name = "MaxPoolingWithArgmax2D"},
    {TFLITE_CUSTOM, .name = "MaxUnpooling2D"},
    {TFLITE_CUSTOM, .name = "Landmarks2TransformMatrix"},
    {TFLITE_CUSTOM, .name = "TransformLandmarks"},
    {TFLITE_CUSTOM, .name = "TransformTensorBilinear"},
};

static const Operator *find_operator(int64_t code) {
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (operators[i].code == code) {
            return &operators[i];
        }
    }
    return NULL;
}

const char *tflite_operator_name(int64_t code) {
    const Operator *known = find_operator(code);
    return known ? known->name : NULL;
}

static bool view_tensor(const Network *network, const size_t *list, size_t count, size_t place,
                        TensorView *view) {
    const size_t index = place < count ? list[place] : NO_INDEX;
    if (index == NO_INDEX || !network->tensors[index].has_dims ||
        dims_elements(&network->tensors[index].dims) == 0) {
        return false;
    }
    *view = view_whole(index, &network->tensors[index].dims);
    return true;
}

static const char *resolve(const Network *network, const Operator *known, FlatTable options,
                           Layer *layer) {
    const Node *node = &network->nodes[layer->node];
    if (node->is_inner) {
        return "it is in a loop, a branch or another signature, so its calls cannot be counted";
    }
    if (!known->rule) {
        return known->reason;
    }
    bool sized = view_tensor(network, node->outputs, node->output_count, 0, &layer->output);
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        sized &= view_tensor(network, node->inputs, node->input_count, known->operands[i],
                             &layer->operands[i]);
    }
    return sized ? known->rule(layer, options)
                 : "the file leaves its tensors' sizes open; convert it with fixed sizes";
}

bool tflite_add_layer(Network *network, int64_t code, FlatTable options, Error *error) {
    static const Operator newer = {.reason =
                                       "the operator is not known here, and may hold products"};
    const Operator *known = code < 0 || code > TFLITE_NEWEST ? &newer : find_operator(code);
    Layer layer = {.node = network->node_count - 1};
    for (size_t i = 0; code == TFLITE_CUSTOM && i < COUNT_OF(customs); i++) {
        known =
            strcmp(network->nodes[layer.node].op_type, customs[i].name) == 0 ? &customs[i] : known;
    }
    if (!known || (!known->rule && !known->reason)) {
        return true;
    }
    layer.reason = resolve(network, known, options, &layer);
    return network_add_layer(network, &layer, error);
}
