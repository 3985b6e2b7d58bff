// Convolutions.
#include "network/onnx/product.h"
#include "network/onnx/window.h"

// An image or a filter as [first][height][width][channels]. One of one axis is a single row.
static TensorView channels_last(size_t tensor, const Dims *dims) {
    const Dims planar = dims->rank == 3 ? dims_with(dims, 2, 1) : *dims;
    const TensorView whole = view_whole(tensor, &planar);
    return view_permuted(&whole, (size_t[MOST_RANK]){0, 2, 3, 1});
}

static Layer planar_layer(const OnnxStep *step, size_t filter_input, const Window *windows,
                          const Dims *output) {
    static const Window single_row = {.taps = 1, .stride = 1, .dilation = 1};
    const Window *down = output->rank == 3 ? &single_row : &windows[0];
    const Window *across = &windows[output->rank - 3];
    const TensorView image = channels_last(step->node.inputs[0], step_dims(step, 0));
    const ConvShape conv = {.n = image.dims.at[0],
                            .h = image.dims.at[1],
                            .w = image.dims.at[2],
                            .c = image.dims.at[3],
                            .k = output->at[1],
                            .r = down->taps,
                            .s = across->taps,
                            .stride_h = down->stride,
                            .stride_w = across->stride,
                            .pad_top = down->before,
                            .pad_left = across->before,
                            .pad_bottom = down->after,
                            .pad_right = across->after,
                            .dilation_h = down->dilation,
                            .dilation_w = across->dilation,
                            .groups = (size_t)step_int(step, "group", 1)};
    return (Layer){.shape = {.workload = WORKLOAD_CONV, .conv = conv},
                   .operands = {image, channels_last(step->node.inputs[filter_input],
                                                     step_dims(step, filter_input))},
                   .output = channels_last(step_output_index(step), output)};
}

static bool convolve(OnnxStep *step) {
    Operands operands;
    if (!product_operands(step, &operands)) {
        return false;
    }
    if (step_int(step, "channels_last", 0)) {
        return step_give_up(step, "has its channels last, which is not read here");
    }
    const Dims *filter = step_dims(step, operands.right);
    Dims dims = *step_dims(step, 0);
    const double groups = (double)step_int(step, "group", 1);
    if (dims.rank < 3 || filter->rank != dims.rank || groups < 1 ||
        groups * (double)filter->at[1] != (double)dims.at[1]) {
        return step_misfit(step);
    }
    Window windows[MOST_RANK] = {{0}};
    dims.at[1] = filter->at[0];
    for (size_t i = 2; i < dims.rank; i++) {
        if (!window_along(step, &dims, i - 2, (int64_t)filter->at[i], &windows[i - 2])) {
            return false;
        }
        if ((dims.at[i] = windows[i - 2].positions) == 0) {
            return step_misfit(step);
        }
    }
    if (!step_set_dims(step, 0, &dims)) {
        return false;
    }
    Layer layer = {.flops = 2 * (double)dims_elements(&dims) *
                            (double)dims_span(filter, 1, filter->rank)};
    if (step_is(step, "DeformConv")) {
        layer.reason = "deformable convolution is not among the workloads";
    } else if (dims.rank > 4) {
        layer.reason = "convolution over more than two axes is not among the workloads";
    } else {
        layer = planar_layer(step, operands.right, windows, &dims);
    }
    if (operands.is_quantised) {
        layer_forget_tensors(&layer);
    }
    return step_add_layer(step, &layer);
}

static bool transposed_size(OnnxStep *step, size_t index, size_t *size) {
    const Dims *image = step_dims(step, 0);
    const List stated = step_attribute_list(step, "output_shape");
    const List extra = step_attribute_list(step, "output_padding");
    const size_t axes = image->rank - 2;
    const double from = (double)image->at[2 + index];
    Window w = {0};
    if (!window_along(step, image, index, (int64_t)step_dims(step, 1)->at[2 + index], &w)) {
        return false;
    }
    if (stated.count >= axes) {
        *size = (size_t)list_int(&stated, stated.count - axes + index, 0);
    } else if (step_text_is(step, "auto_pad", "SAME_UPPER") ||
               step_text_is(step, "auto_pad", "SAME_LOWER")) {
        *size = size_from(from * (double)w.stride);
    } else {
        *size = size_from((from - 1) * (double)w.stride + (double)((w.taps - 1) * w.dilation + 1) +
                          (double)list_int(&extra, index, 0) - (double)(w.before + w.after));
    }
    return true;
}

// Its arithmetic is one product for each group: every pixel times every tap of every filter.
// Adding up the overlaps afterwards is not part of the layer, so the output is no tensor.
static bool convolve_transposed(OnnxStep *step) {
    const Dims *image = step_dims(step, 0);
    const Dims *filter = step_dims(step, 1);
    const size_t groups = (size_t)step_int(step, "group", 1);
    if (image->rank < 3 || filter->rank != image->rank || filter->at[0] != image->at[1] ||
        groups == 0 || groups > image->at[1] || image->at[1] % groups != 0) {
        return step_misfit(step);
    }
    Dims dims = *image;
    dims.at[1] = filter->at[1] * groups;
    for (size_t i = 2; i < dims.rank; i++) {
        if (!transposed_size(step, i - 2, &dims.at[i])) {
            return false;
        }
    }
    const size_t pixels = dims_span(image, 2, image->rank);
    const size_t channels = image->at[1] / groups;
    Layer layer = product_layer("", (OnnxProduct){.batch = groups,
                                                  .rows = image->at[0] * pixels,
                                                  .columns = dims_span(filter, 1, filter->rank),
                                                  .depth = channels,
                                                  .right_is_weights = true});
    const TensorView planes =
        view_whole(step->node.inputs[0], &(Dims){4, {image->at[0], groups, channels, pixels}});
    layer.operands[0] = step_view(step, 1);
    layer.operands[1] = view_permuted(&planes, (size_t[MOST_RANK]){1, 0, 3, 2});
    return step_set_dims(step, 0, &dims) && step_add_layer(step, &layer);
}

const RuleEntry conv_rules[] = {
    {"Conv FusedConv ConvInteger QLinearConv DeformConv", convolve, 0, true},
    {"ConvTranspose", convolve_transposed, 2, true},
    {NULL, NULL, 0, false},
};
