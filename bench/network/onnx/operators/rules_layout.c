// Operators that rearrange a tensor as a whole.
#include "network/onnx/step.h"

static bool reshape_to(OnnxStep *step, const Dims *dims) {
    if (!step_dims(step, 0)) {
        return step_set_dims(step, 0, dims);
    }
    const TensorView whole = step_view(step, 0);
    return dims_elements(dims) == dims_elements(&whole.dims) ? step_set_view(step, 0, dims, &whole)
                                                             : step_misfit(step);
}

static bool identity(OnnxStep *step) {
    if (step_is(step, "Cast")) {
        step_set_type(step, 0, element_type_of(step_int(step, "to", 0)));
    } else if (step_input(step, 1)) {
        step_set_type(step, 0, step_input(step, 1)->type);
    }
    return step_require(step, 0) && reshape_to(step, step_dims(step, 0));
}

// A 0 copies the input's size, and one -1 takes what is left.
static bool reshape(OnnxStep *step) {
    List sizes;
    Dims dims = {0};
    size_t open = NO_INDEX;
    if (!step_list(step, "shape", 1, &sizes)) {
        return false;
    }
    for (size_t i = 0; i < sizes.count; i++) {
        const int64_t size = list_int(&sizes, i, 0);
        const bool copies = size == 0 && !step_int(step, "allowzero", 0);
        if ((copies || size < 0) && !step_require(step, 0)) {
            return false;
        }
        if (i == MOST_RANK || (copies && i >= step_dims(step, 0)->rank) || size < -1 ||
            (size < 0 && open != NO_INDEX)) {
            return step_misfit(step);
        }
        open = size < 0 ? i : open;
        dims_append(&dims, copies ? step_dims(step, 0)->at[i] : (size_t)size);
    }
    if (open != NO_INDEX) {
        dims.at[open] = 1;
        dims.at[open] = dims_elements(step_dims(step, 0)) / max_size(dims_elements(&dims), 1);
    }
    return reshape_to(step, &dims);
}

static bool flatten(OnnxStep *step) {
    const Dims *from = step_dims(step, 0);
    const int64_t axis = step_int(step, "axis", 1);
    size_t split = from->rank;
    if (axis != (int64_t)from->rank && !axis_among(axis, from->rank, &split)) {
        return step_misfit(step);
    }
    return reshape_to(step,
                      &(Dims){2, {dims_span(from, 0, split), dims_span(from, split, from->rank)}});
}

static bool squeeze(OnnxStep *step) {
    const Dims *from = step_dims(step, 0);
    bool chosen[MOST_RANK] = {false};
    List axes;
    Dims dims = {0};
    if (!step_list(step, "axes", 1, &axes)) {
        return false;
    }
    if (!axes_among(&axes, from->rank, chosen)) {
        return step_misfit(step);
    }
    for (size_t i = 0; i < from->rank; i++) {
        if (axes.count > 0 ? !chosen[i] : from->at[i] != 1) {
            dims_append(&dims, from->at[i]);
        }
    }
    return reshape_to(step, &dims);
}

static bool unsqueeze(OnnxStep *step) {
    const Dims *from = step_dims(step, 0);
    bool added[MOST_RANK] = {false};
    List axes;
    if (!step_list(step, "axes", 1, &axes)) {
        return false;
    }
    Dims dims = {.rank = from->rank + axes.count};
    if (dims.rank > MOST_RANK || !axes_among(&axes, dims.rank, added)) {
        return step_misfit(step);
    }
    for (size_t i = 0, next = 0; i < dims.rank; i++) {
        dims.at[i] = added[i] ? 1 : from->at[next++];
    }
    return reshape_to(step, &dims);
}

static bool transpose(OnnxStep *step) {
    const TensorView whole = step_view(step, 0);
    const List axes = step_attribute_list(step, "perm");
    const size_t rank = whole.dims.rank;
    bool seen[MOST_RANK] = {false};
    size_t order[MOST_RANK];
    if ((axes.count > 0 && axes.count != rank) || !axes_among(&axes, rank, seen)) {
        return step_misfit(step);
    }
    for (size_t i = 0; i < rank; i++) {
        axis_among(list_int(&axes, i, (int64_t)(rank - 1 - i)), rank, &order[i]);
    }
    const TensorView turned = view_permuted(&whole, order);
    return step_set_view(step, 0, &turned.dims, &turned);
}

static bool expand(OnnxStep *step) {
    const TensorView whole = step_view(step, 0);
    Dims dims;
    if (!step_sizes(step, NULL, 1, &dims)) {
        return false;
    }
    if (!dims_broadcast(&dims, &whole.dims)) {
        return step_misfit(step);
    }
    const TensorView wide = view_broadcast(&whole, &dims);
    return step_set_view(step, 0, &dims, &wide);
}

static bool tile(OnnxStep *step) {
    const TensorView whole = step_view(step, 0);
    TensorView tiled = {.tensor = whole.tensor};
    Dims dims;
    if (!step_sizes(step, NULL, 1, &dims)) {
        return false;
    }
    if (dims.rank != whole.dims.rank) {
        return step_misfit(step);
    }
    const bool fits_a_view = 2 * dims.rank <= MOST_RANK;
    for (size_t i = 0; i < dims.rank; i++) {
        if (fits_a_view) {
            dims_append(&tiled.dims, dims.at[i]);
            dims_append(&tiled.dims, whole.dims.at[i]);
            tiled.strides[2 * i + 1] = whole.strides[i];
        }
        dims.at[i] = size_from((double)dims.at[i] * (double)whole.dims.at[i]);
    }
    return fits_a_view ? step_set_view(step, 0, &dims, &tiled) : step_set_dims(step, 0, &dims);
}

static bool move_blocks(OnnxStep *step) {
    Dims dims = *step_dims(step, 0);
    const double block = (double)step_int(step, "blocksize", 0);
    if (dims.rank != 4 || block < 1) {
        return step_misfit(step);
    }
    const bool to_space = step_is(step, "DepthToSpace");
    const double channels = (double)dims.at[1];
    dims.at[1] = size_from(to_space ? channels / (block * block) : channels * block * block);
    for (size_t i = 2; i < 4; i++) {
        dims.at[i] = size_from(to_space ? (double)dims.at[i] * block : (double)dims.at[i] / block);
    }
    return dims_elements(&dims) == dims_elements(step_dims(step, 0)) ? step_set_dims(step, 0, &dims)
                                                                     : step_misfit(step);
}

static bool pad(OnnxStep *step) {
    Dims dims = *step_dims(step, 0);
    List pads;
    List axes;
    if (!step_list(step, step_attribute(step, "paddings") ? "paddings" : "pads", 1, &pads) ||
        !step_list(step, NULL, 3, &axes)) {
        return false;
    }
    const size_t count = axes.count > 0 ? axes.count : dims.rank;
    for (size_t i = 0; i < count; i++) {
        size_t axis = 0;
        if (pads.count != 2 * count ||
            !axis_among(list_int(&axes, i, (int64_t)i), dims.rank, &axis)) {
            return step_misfit(step);
        }
        dims.at[axis] =
            size_from((double)dims.at[axis] + list_real(&pads, i) + list_real(&pads, count + i));
    }
    return step_set_dims(step, 0, &dims);
}

static void fold_concatenation(OnnxStep *step, const Dims *dims, size_t axis) {
    void *values = step_fold(step, 0);
    const size_t blocks = dims_elements(dims) > 0 ? dims_span(dims, 0, axis) : 0;
    size_t next = 0;
    for (size_t block = 0; values && block < blocks; block++) {
        for (size_t i = 0; i < step->node.input_count; i++) {
            const size_t length = dims_elements(step_dims(step, i)) / blocks;
            for (size_t j = 0; j < length; j++) {
                element_store(step_output(step, 0)->type, values, next++,
                              step_value(step, i, block * length + j));
            }
        }
    }
}

// The quantised form starts with the output's scale and zero point, and each part has its own.
static bool concatenate(OnnxStep *step) {
    const bool quantised = step_is(step, "QLinearConcat");
    const size_t first = quantised ? 2 : 0;
    bool has_values = !quantised;
    size_t axis = 0;
    if (!step_require(step, first)) {
        return false;
    }
    Dims dims = *step_dims(step, first);
    if (!axis_among(step_int(step, "axis", 1), dims.rank, &axis)) {
        return step_misfit(step);
    }
    dims.at[axis] = 0;
    for (size_t i = first; i < step->node.input_count; i += quantised ? 3 : 1) {
        if (!step_require(step, i)) {
            return false;
        }
        Dims part = *step_dims(step, i);
        const size_t length = part.at[axis];
        part.at[axis] = dims.at[axis];
        if (!dims_equal(&part, &dims)) {
            return step_misfit(step);
        }
        dims.at[axis] = size_from((double)dims.at[axis] + (double)length);
        has_values &= step_has_values(step, i);
    }
    step_set_type(step, 0, step_input(step, first)->type);
    if (step_set_dims(step, 0, &dims) && has_values &&
        step->node.input_count <= MOST_FOLDED_AT_ONCE) {
        fold_concatenation(step, &dims, axis);
    }
    return true;
}

static bool split(OnnxStep *step) {
    TensorView part = step_view(step, 0);
    size_t axis = 0;
    List lengths;
    if (!step_list(step, "split", 1, &lengths)) {
        return false;
    }
    const size_t parts = step->node.output_count;
    if (!axis_among(step_int(step, "axis", 0), part.dims.rank, &axis) || parts == 0 ||
        (lengths.count > 0 && lengths.count != parts)) {
        return step_misfit(step);
    }
    size_t left = part.dims.at[axis];
    const size_t even = divide_up(left, parts);
    for (size_t i = 0; i < parts; i++) {
        const size_t length = (size_t)list_int(&lengths, i, (int64_t)min_size(even, left));
        if (length > left) {
            return step_misfit(step);
        }
        part.dims.at[axis] = length;
        step_set_view(step, i, &part.dims, &part);
        part.offset += (int64_t)length * part.strides[axis];
        left -= length;
    }
    return true;
}

const RuleEntry layout_rules[] = {
    {"Identity Cast CastLike", identity, 0, false},
    {"Reshape", reshape, 0, false},
    {"Flatten", flatten, 1, false},
    {"Squeeze", squeeze, 1, false},
    {"Unsqueeze", unsqueeze, 1, false},
    {"Transpose", transpose, 1, false},
    {"Expand", expand, 2, false},
    {"Tile", tile, 2, false},
    {"DepthToSpace SpaceToDepth", move_blocks, 1, false},
    {"Pad", pad, 1, false},
    {"Concat QLinearConcat", concatenate, 0, false},
    {"Split", split, 1, false},
    {NULL, NULL, 0, false},
};
