// Operators that slide over an image or a signal, or resample it, and hold no product.
#include "network/onnx/validation.h"
#include "network/onnx/window.h"

#include <math.h>

enum {
    MOST_REACH = 1 << 28 // of a filter's taps, stride, dilation or padding
};

bool window_along(OnnxStep *step, const Dims *image, size_t index, int64_t taps, Window *window) {
    if (!validate_window(step, image->rank - 2)) {
        return false;
    }
    const List stated_taps = step_attribute_list(step, "kernel_shape");
    const List strides = step_attribute_list(step, "strides");
    const List dilations = step_attribute_list(step, "dilations");
    const List pads = step_attribute_list(step, "pads");
    const size_t size = image->at[2 + index];
    Window w = {.taps = (size_t)taps,
                .stride = (size_t)list_int(&strides, index, 1),
                .dilation = (size_t)list_int(&dilations, index, 1),
                .before = (size_t)list_int(&pads, index, 0),
                .after = (size_t)list_int(&pads, image->rank - 2 + index, 0)};
    if ((w.taps | w.stride | w.dilation | w.before | w.after) >= MOST_REACH || w.taps == 0 ||
        w.stride == 0 || w.dilation == 0 || list_int(&stated_taps, index, taps) != taps) {
        return step_misfit(step);
    }
    const size_t reach = (w.taps - 1) * w.dilation + 1;
    const bool more_after = step_text_is(step, "auto_pad", "SAME_UPPER");
    if (more_after || step_text_is(step, "auto_pad", "SAME_LOWER")) {
        const size_t needed = round_up(size, w.stride) - w.stride + reach;
        const size_t padding = size > 0 && needed > size ? needed - size : 0;
        w.before = (padding + !more_after) / 2;
        w.after = padding - w.before;
    }
    const size_t padded = w.before + size + w.after;
    const size_t spare = step_int(step, "ceil_mode", 0) ? w.stride - 1 : 0;
    w.positions = padded + spare >= reach ? (padded + spare - reach) / w.stride + 1 : 0;
    // Rounding up adds no window that starts beyond the image.
    if (spare > 0 && w.positions > 0 && (w.positions - 1) * w.stride >= w.before + size) {
        w.positions--;
    }
    *window = w;
    return true;
}

static bool pool(OnnxStep *step) {
    Dims dims = *step_dims(step, 0);
    const List taps = step_attribute_list(step, "kernel_shape");
    const bool global = taps.count == 0;
    if (dims.rank < 2 || (!global && dims.rank != taps.count + 2) ||
        (global && step_is(step, "MaxPool AveragePool QLinearAveragePool"))) {
        return step_misfit(step);
    }
    if (step_int(step, "channels_last", 0)) {
        return step_give_up(step, "has its channels last, which is not read here");
    }
    for (size_t i = 2; i < dims.rank; i++) {
        Window window = {.positions = 1};
        if (!global && !window_along(step, &dims, i - 2, list_int(&taps, i - 2, 0), &window)) {
            return false;
        }
        dims.at[i] = window.positions;
    }
    step_set_type(step, 1, ELEMENT_INT64);
    return step_set_dims(step, 0, &dims) && step_set_dims(step, 1, &dims);
}

static bool resize_to(OnnxStep *step, const List *axes, const List *targets, bool are_scales) {
    Dims dims = *step_dims(step, 0);
    const bool within = step_text_is(step, "keep_aspect_ratio_policy", "not_larger");
    const bool keeps_aspect =
        !are_scales && (within || step_text_is(step, "keep_aspect_ratio_policy", "not_smaller"));
    size_t chosen[MOST_RANK];
    double common = NAN;
    if (targets->count != (axes->count > 0 ? axes->count : dims.rank) ||
        targets->count > dims.rank) {
        return step_misfit(step);
    }
    for (size_t i = 0; i < targets->count; i++) {
        if (!axis_among(list_int(axes, i, (int64_t)i), dims.rank, &chosen[i])) {
            return step_misfit(step);
        }
        common = (within ? fmin : fmax)(common, list_real(targets, i) / (double)dims.at[chosen[i]]);
    }
    for (size_t i = 0; i < targets->count; i++) {
        size_t *size = &dims.at[chosen[i]];
        if (are_scales) {
            *size = size_from((float)list_real(targets, i) * (float)*size); // as runtimes round it
        } else {
            *size = size_from(keeps_aspect ? round(common * (double)*size) : list_real(targets, i));
        }
    }
    return step_set_dims(step, 0, &dims);
}

static bool resize(OnnxStep *step) {
    const List axes = step_attribute_list(step, "axes");
    List sizes;
    List scales;
    if (!step_list(step, NULL, 3, &sizes)) {
        return false;
    }
    if (sizes.count > 0) {
        return resize_to(step, &axes, &sizes, false);
    }
    return step_list(step, "scales", step->node.input_count > 2 ? 2 : 1, &scales) &&
           resize_to(step, &axes, &scales, true);
}

static bool sample_grid(OnnxStep *step) {
    const Dims *image = step_dims(step, 0);
    const Dims *grid = step_dims(step, 1);
    if (image->rank < 3 || grid->rank != image->rank) {
        return step_misfit(step);
    }
    const Dims places = dims_without(grid, grid->rank - 1);
    const Dims dims = dims_with(&places, 1, image->at[1]);
    return step_set_dims(step, 0, &dims);
}

static bool pool_regions(OnnxStep *step) {
    const List pooled = step_attribute_list(step, "pooled_shape");
    if (step_dims(step, 0)->rank != 4 || step_dims(step, 1)->rank != 2) {
        return step_misfit(step);
    }
    return step_set_dims(
        step, 0,
        &(Dims){4,
                {step_dims(step, 1)->at[0], step_dims(step, 0)->at[1],
                 (size_t)list_int(&pooled, 0, step_int(step, "output_height", 1)),
                 (size_t)list_int(&pooled, 1, step_int(step, "output_width", 1))}});
}

static bool columns_to_image(OnnxStep *step) {
    const Dims *columns = step_dims(step, 0);
    Dims dims;
    Dims block;
    if (!step_sizes(step, NULL, 1, &dims) || !step_sizes(step, NULL, 2, &block)) {
        return false;
    }
    if (columns->rank != 3 || dims_elements(&block) == 0) {
        return step_misfit(step);
    }
    dims = dims_with(&dims, 0, columns->at[1] / dims_elements(&block));
    dims = dims_with(&dims, 0, columns->at[0]);
    return step_set_dims(step, 0, &dims);
}

static bool fourier(OnnxStep *step) {
    Dims dims = *step_dims(step, 0);
    size_t axis = 0;
    List length;
    List chosen;
    if (!step_list(step, NULL, 1, &length) || !step_list(step, "axis", 2, &chosen)) {
        return false;
    }
    if (!axis_among(list_int(&chosen, 0, step->scope->opset < 20 ? 1 : -2), dims.rank, &axis)) {
        return step_misfit(step);
    }
    const bool one_sided = step_int(step, "onesided", 0) != 0;
    if (one_sided && step_int(step, "inverse", 0)) {
        return step_needs_a_run(step);
    }
    const size_t points = (size_t)list_int(&length, 0, (int64_t)dims.at[axis]);
    dims.at[axis] = one_sided ? points / 2 + 1 : points;
    dims.at[dims.rank - 1] = 2;
    return step_set_dims(step, 0, &dims);
}

static bool short_time_fourier(OnnxStep *step) {
    const Dims *signal = step_dims(step, 0);
    List hop;
    List length;
    if (!step_list(step, NULL, 1, &hop) || !step_list(step, NULL, 3, &length)) {
        return false;
    }
    const size_t taper = step_dims(step, 2) ? dims_elements(step_dims(step, 2)) : 0;
    const size_t frame = (size_t)list_int(&length, 0, (int64_t)taper);
    if (signal->rank < 2 || frame == 0 || frame > signal->at[1] || list_int(&hop, 0, 0) < 1) {
        return step_misfit(step);
    }
    const size_t frames = (signal->at[1] - frame) / (size_t)list_int(&hop, 0, 1) + 1;
    const size_t bins = step_int(step, "onesided", 1) ? frame / 2 + 1 : frame;
    return step_set_dims(step, 0, &(Dims){4, {signal->at[0], frames, bins, 2}});
}

const RuleEntry window_rules[] = {
    {"MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool GlobalLpPool QLinearAveragePool "
     "QLinearGlobalAveragePool",
     pool, 1, false},
    {"Resize Upsample", resize, 1, false},
    {"GridSample", sample_grid, 2, false},
    {"RoiAlign MaxRoiPool", pool_regions, 2, false},
    {"Col2Im", columns_to_image, 3, false},
    {"DFT", fourier, 1, false},
    {"STFT", short_time_fourier, 2, false},
    {NULL, NULL, 0, false},
};
