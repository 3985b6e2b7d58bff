// Convolutions.
#include "network/onnx/operators/operators.h"

// An image or a filter as [first][height][width][channels]. One of one axis is a single row.
static TensorView channels_last(size_t tensor, const Dims *dims) {
    const Dims planar = dims->rank == 3 ? dims_with(dims, 2, 1) : *dims;
    const TensorView whole = view_whole(tensor, &planar);
    return view_permuted(&whole, (size_t[MOST_RANK]){0, 2, 3, 1});
}

static Layer planar_layer(const OnnxOp *op, size_t filter_input, size_t groups,
                          const SlidingWindow *windows, const Dims *output) {
    static const SlidingWindow single_row = {.taps = 1, .stride = 1, .dilation = 1};
    const TensorView image = channels_last(op->node.inputs[0], op_dims(op, 0));
    const TensorView filter =
        channels_last(op->node.inputs[filter_input], op_dims(op, filter_input));
    return (Layer){.shape = window_conv(&image.dims, output->at[1], groups,
                                        output->rank == 3 ? &single_row : &windows[2],
                                        &windows[output->rank - 1]),
                   .operands = {image, filter},
                   .output = channels_last(op_output_index(op), output)};
}

bool conv_rule(OnnxOp *op) {
    const ProductInputs inputs = product_inputs(op);
    if (op->gave_up || op_int(op, "channels_last", 0)) {
        return op_give_up(op, "has its channels last, which is not read here");
    }
    const Dims *filter = op_dims(op, inputs.right);
    Dims dims = *op_dims(op, 0);
    if (dims.rank < 3 || filter->rank != dims.rank ||
        (double)op_int(op, "group", 1) * (double)filter->at[1] != (double)dims.at[1]) {
        return op_misfit(op);
    }
    SlidingWindow windows[MOST_RANK];
    dims.at[1] = filter->at[0];
    for (size_t i = 2; i < dims.rank; i++) {
        windows[i] = window_along(op, &dims, i, (int64_t)filter->at[i]);
        if ((dims.at[i] = windows[i].positions) == 0) {
            return op_misfit(op);
        }
    }
    Layer layer = {.flops = 2 * (double)dims_elements(&dims) *
                            (double)dims_span(filter, 1, filter->rank)};
    if (op_is(op, "DeformConv")) {
        layer.reason = "deformable convolution is not among the workloads";
    } else if (dims.rank > 4) {
        layer.reason = "convolution over more than two axes is not among the workloads";
    } else {
        layer = planar_layer(op, inputs.right, (size_t)op_int(op, "group", 1), windows, &dims);
    }
    if (inputs.is_quantised) {
        layer_forget_tensors(&layer);
    }
    return op_set_dims(op, 0, &dims) && op_add_layer(op, layer);
}

// A depthwise convolution along one axis. Its state takes the place of padding before the input.
bool causal_conv_rule(OnnxOp *op) {
    const Dims *image = op_dims(op, 0);
    const Dims *filter = op_dims(op, 1);
    const int64_t dilation = op_int(op, "dilation", 1);
    if (image->rank != 3 || filter->rank != 3 || filter->at[0] != image->at[1] ||
        filter->at[1] != 1 || filter->at[2] == 0 || dilation < 1) {
        return op_misfit(op);
    }
    const size_t history = size_from((double)(filter->at[2] - 1) * (double)dilation);
    const SlidingWindow windows[3] = {
        [2] = {filter->at[2], 1, (size_t)dilation, history, 0, image->at[2]}};
    return op_set_dims(op, 0, image) &&
           op_set_dims(op, 1, &(Dims){3, {image->at[0], image->at[1], history}}) &&
           op_add_layer(op, planar_layer(op, 1, image->at[1], windows, image));
}

static size_t transposed_size(OnnxOp *op, size_t axis) {
    const Dims *image = op_dims(op, 0);
    const NumberList stated = op_attribute_list(op, "output_shape");
    const NumberList extra = op_attribute_list(op, "output_padding");
    const double from = (double)image->at[axis];
    const SlidingWindow w = window_along(op, image, axis, (int64_t)op_dims(op, 1)->at[axis]);
    if (stated.count >= image->rank - 2) {
        return (size_t)list_int(&stated, stated.count + axis - image->rank, 0);
    }
    if (op_text_is(op, "auto_pad", "SAME_UPPER") || op_text_is(op, "auto_pad", "SAME_LOWER")) {
        return size_from(from * (double)w.stride);
    }
    return size_from((from - 1) * (double)w.stride + (double)window_reach(&w) +
                     (double)list_int(&extra, axis - 2, 0) - (double)(w.before + w.after));
}

// Its arithmetic is one product for each group: every pixel times every tap of every filter.
// Adding up the overlaps afterwards is not part of the layer, so the output is no tensor.
bool conv_transpose_rule(OnnxOp *op) {
    const Dims *image = op_dims(op, 0);
    const Dims *filter = op_dims(op, 1);
    const size_t groups = (size_t)op_int(op, "group", 1);
    if (image->rank < 3 || filter->rank != image->rank || filter->at[0] != image->at[1] ||
        groups > image->at[1] || image->at[1] % groups != 0) {
        return op_misfit(op);
    }
    Dims dims = *image;
    dims.at[1] = filter->at[1] * groups;
    for (size_t i = 2; i < dims.rank; i++) {
        dims.at[i] = transposed_size(op, i);
    }
    const size_t pixels = dims_span(image, 2, image->rank);
    const size_t channels = image->at[1] / groups;
    const OnnxProduct product = {groups, image->at[0] * pixels, dims_span(filter, 1, filter->rank),
                                 channels, .right_is_weights = true};
    Layer layer = product_layer(NULL, product);
    const TensorView planes =
        view_whole(op->node.inputs[0], &(Dims){4, {image->at[0], groups, channels, pixels}});
    layer.operands[0] = op_view(op, 1);
    layer.operands[1] = view_permuted(&planes, (size_t[MOST_RANK]){1, 0, 3, 2});
    return op_set_dims(op, 0, &dims) && op_add_layer(op, layer);
}
