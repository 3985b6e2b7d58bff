// Operators that slide over an image or a signal, or resample it, and hold no product.
#include "network/onnx/operators/operators.h"

#include <math.h>

enum {
    MOST_REACH = 1 << 28 // of a filter's taps, stride, dilation or padding
};

// One of the lists that have so many entries for each axis of the image.
static NumberList window_list(OnnxOp *op, const char *name, size_t length) {
    const NumberList list = op_attribute_list(op, name);
    if (list.count != 0 && list.count != length) {
        op_refuse(op, "has %s of length %zu, where its input needs %zu", name, list.count, length);
    }
    return list;
}

SlidingWindow window_along(OnnxOp *op, const Dims *image, size_t axis, int64_t taps) {
    const size_t axes = image->rank - 2;
    const NumberList pads = window_list(op, "pads", 2 * axes);
    const NumberList strides = window_list(op, "strides", axes);
    const NumberList dilations = window_list(op, "dilations", axes);
    const NumberList stated_taps = window_list(op, "kernel_shape", axes);
    window_list(op, "output_padding", axes);
    const bool more_before = op_text_is(op, "auto_pad", "SAME_LOWER");
    const bool is_same = more_before || op_text_is(op, "auto_pad", "SAME_UPPER");
    for (size_t i = 0; (is_same || op_text_is(op, "auto_pad", "VALID")) && i < pads.count; i++) {
        if (list_int(&pads, i, 0) != 0) {
            op_refuse(op, "has both pads and auto_pad, which ONNX does not allow");
        }
    }
    const size_t size = image->at[axis];
    SlidingWindow w = {.taps = (size_t)taps,
                       .stride = (size_t)list_int(&strides, axis - 2, 1),
                       .dilation = (size_t)list_int(&dilations, axis - 2, 1),
                       .before = (size_t)list_int(&pads, axis - 2, 0),
                       .after = (size_t)list_int(&pads, axes + axis - 2, 0)};
    if ((w.taps | w.stride | w.dilation | w.before | w.after) >= MOST_REACH || w.taps == 0 ||
        w.stride == 0 || w.dilation == 0 || list_int(&stated_taps, axis - 2, taps) != taps) {
        op_misfit(op);
        return w;
    }
    if (is_same) {
        window_pad_same(&w, size, more_before);
    }
    const size_t spare = op_int(op, "ceil_mode", 0) ? w.stride - 1 : 0;
    w.positions = window_positions(&w, size + spare);
    // Rounding up adds no window that starts beyond the image.
    if (spare > 0 && w.positions > 0 && (w.positions - 1) * w.stride >= w.before + size) {
        w.positions--;
    }
    return w;
}

static bool pool(OnnxOp *op) {
    Dims dims = *op_dims(op, 0);
    const NumberList taps = op_attribute_list(op, "kernel_shape");
    const bool global = taps.count == 0;
    if (dims.rank < 2 || (!global && dims.rank != taps.count + 2) ||
        (global && op_is(op, "MaxPool AveragePool QLinearAveragePool"))) {
        return op_misfit(op);
    }
    if (op_int(op, "channels_last", 0)) {
        return op_give_up(op, "has its channels last, which is not read here");
    }
    for (size_t i = 2; i < dims.rank; i++) {
        dims.at[i] = global ? 1 : window_along(op, &dims, i, list_int(&taps, i - 2, 0)).positions;
    }
    op_set_type(op, 1, ELEMENT_INT64);
    return op_set_dims(op, 0, &dims) && op_set_dims(op, 1, &dims);
}

static bool resize(OnnxOp *op) {
    Dims dims = *op_dims(op, 0);
    const NumberList axes = op_attribute_list(op, "axes");
    const NumberList sizes = op_list(op, NULL, 3);
    const NumberList targets =
        sizes.count > 0 ? sizes : op_list(op, "scales", op->node.input_count > 2 ? 2 : 1);
    const bool within = op_text_is(op, "keep_aspect_ratio_policy", "not_larger");
    const bool keeps_aspect = within || op_text_is(op, "keep_aspect_ratio_policy", "not_smaller");
    size_t *chosen[MOST_RANK];
    double common = NAN;
    if (targets.count != (axes.count > 0 ? axes.count : dims.rank) || targets.count > dims.rank) {
        return op_misfit(op);
    }
    for (size_t i = 0; i < targets.count; i++) {
        chosen[i] = &dims.at[op_axis(op, list_int(&axes, i, (int64_t)i), dims.rank)];
        common = (within ? fmin : fmax)(common, list_real(&targets, i) / (double)*chosen[i]);
    }
    for (size_t i = 0; i < targets.count; i++) {
        const double target = list_real(&targets, i);
        if (sizes.count > 0) {
            *chosen[i] = size_from(keeps_aspect ? round(common * (double)*chosen[i]) : target);
        } else {
            *chosen[i] = size_from((float)target * (float)*chosen[i]); // as runtimes round it
        }
    }
    return op_set_dims(op, 0, &dims);
}

static bool sample_grid(OnnxOp *op) {
    const Dims *image = op_dims(op, 0);
    const Dims *grid = op_dims(op, 1);
    if (image->rank < 3 || grid->rank != image->rank) {
        return op_misfit(op);
    }
    const Dims places = dims_without(grid, grid->rank - 1);
    const Dims dims = dims_with(&places, 1, image->at[1]);
    return op_set_dims(op, 0, &dims);
}

static bool pool_regions(OnnxOp *op) {
    const NumberList pooled = op_attribute_list(op, "pooled_shape");
    const size_t height = (size_t)list_int(&pooled, 0, op_int(op, "output_height", 1));
    const size_t width = (size_t)list_int(&pooled, 1, op_int(op, "output_width", 1));
    const Dims dims = {4, {op_dims(op, 1)->at[0], op_dims(op, 0)->at[1], height, width}};
    const bool fits = op_dims(op, 0)->rank == 4 && op_dims(op, 1)->rank == 2;
    return fits ? op_set_dims(op, 0, &dims) : op_misfit(op);
}

static bool columns_to_image(OnnxOp *op) {
    const Dims *columns = op_dims(op, 0);
    const Dims image = op_sizes(op, NULL, 1);
    const Dims block = op_sizes(op, NULL, 2);
    if (columns->rank != 3 || dims_elements(&block) == 0) {
        return op_misfit(op);
    }
    Dims dims = {2, {columns->at[0], columns->at[1] / dims_elements(&block)}};
    dims_append_axes(&dims, &image, 0, image.rank);
    return op_set_dims(op, 0, &dims);
}

static bool fourier(OnnxOp *op) {
    Dims dims = *op_dims(op, 0);
    const NumberList length = op_list(op, NULL, 1);
    const NumberList chosen = op_list(op, "axis", 2);
    const size_t axis =
        op_axis(op, list_int(&chosen, 0, op->scope->opset < 20 ? 1 : -2), dims.rank);
    const bool one_sided = op_int(op, "onesided", 0) != 0;
    if (op->gave_up || (one_sided && op_int(op, "inverse", 0))) {
        return op_needs_a_run(op);
    }
    const size_t points = (size_t)list_int(&length, 0, (int64_t)dims.at[axis]);
    dims.at[axis] = one_sided ? points / 2 + 1 : points;
    dims.at[dims.rank - 1] = 2;
    return op_set_dims(op, 0, &dims);
}

static bool short_time_fourier(OnnxOp *op) {
    const Dims *signal = op_dims(op, 0);
    const NumberList hop = op_list(op, NULL, 1);
    const NumberList length = op_list(op, NULL, 3);
    const size_t taper = op_dims(op, 2) ? dims_elements(op_dims(op, 2)) : 0;
    const size_t frame = (size_t)list_int(&length, 0, (int64_t)taper);
    if (signal->rank < 2 || frame == 0 || frame > signal->at[1] || list_int(&hop, 0, 0) < 1) {
        return op_misfit(op);
    }
    const size_t frames = (signal->at[1] - frame) / (size_t)list_int(&hop, 0, 1) + 1;
    const size_t bins = op_int(op, "onesided", 1) ? frame / 2 + 1 : frame;
    return op_set_dims(op, 0, &(Dims){4, {signal->at[0], frames, bins, 2}});
}

const OnnxOperator window_operators[] = {
    {"MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool GlobalLpPool QLinearAveragePool "
     "QLinearGlobalAveragePool",
     pool, 1, false},
    {"Resize Upsample", resize, 1, false},
    {"GridSample", sample_grid, 2, false},
    {"RoiAlign MaxRoiPool", pool_regions, 2, false},
    {"Col2Im", columns_to_image, 3, false},
    {"DFT", fourier, 1, false},
    {"STFT", short_time_fourier, 2, false},
    {0},
};
