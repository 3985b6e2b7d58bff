// Operators that rearrange a tensor as a whole.
#include "network/onnx/operators/operators.h"

#include <stdlib.h>

static bool reshape_to(OnnxOp *op, const Dims *dims) {
    if (!op_dims(op, 0)) {
        return op_set_dims(op, 0, dims);
    }
    const TensorView whole = op_view(op, 0);
    return dims_elements(dims) == dims_elements(&whole.dims) ? op_set_view(op, 0, dims, &whole)
                                                             : op_misfit(op);
}

static bool identity(OnnxOp *op) {
    if (op_is(op, "Cast")) {
        op_set_type(op, 0, element_type_of(op_int(op, "to", 0)));
    } else if (op_input(op, 1)) {
        op_set_type(op, 0, op_input(op, 1)->type);
    }
    const Dims dims = op_require(op, 0);
    return reshape_to(op, &dims);
}

// A 0 copies the input's size, and one -1 takes what is left.
static bool reshape(OnnxOp *op) {
    const NumberList sizes = op_list(op, "shape", 1);
    Dims dims = {0};
    Dims from = {0};
    size_t open = NO_INDEX;
    for (size_t i = 0; i < sizes.count; i++) {
        const int64_t size = list_int(&sizes, i, 0);
        const bool copies = size == 0 && !op_int(op, "allowzero", 0);
        from = copies || size < 0 ? op_require(op, 0) : from;
        if (i == MOST_RANK || (copies && i >= from.rank) || size < -1 ||
            (size < 0 && open != NO_INDEX)) {
            return op_misfit(op);
        }
        open = size < 0 ? i : open;
        dims_append(&dims, copies ? from.at[i] : (size_t)llabs(size));
    }
    if (open != NO_INDEX) {
        dims.at[open] = dims_elements(&from) / max_size(dims_elements(&dims), 1);
    }
    return reshape_to(op, &dims);
}

static bool flatten(OnnxOp *op) {
    const Dims *from = op_dims(op, 0);
    const int64_t axis = op_int(op, "axis", 1);
    const size_t split = axis == (int64_t)from->rank ? from->rank : op_axis(op, axis, from->rank);
    return reshape_to(op,
                      &(Dims){2, {dims_span(from, 0, split), dims_span(from, split, from->rank)}});
}

static bool squeeze(OnnxOp *op) {
    const Dims *from = op_dims(op, 0);
    const NumberList axes = op_list(op, "axes", 1);
    const unsigned chosen = op_axes(op, &axes, from->rank);
    Dims dims = {0};
    for (size_t i = 0; i < from->rank; i++) {
        if (chosen ? !(chosen >> i & 1) : from->at[i] != 1) {
            dims_append(&dims, from->at[i]);
        }
    }
    return reshape_to(op, &dims);
}

static bool unsqueeze(OnnxOp *op) {
    const Dims *from = op_dims(op, 0);
    const NumberList axes = op_list(op, "axes", 1);
    Dims dims = {.rank = from->rank + axes.count};
    if (dims.rank > MOST_RANK) {
        return op_misfit(op);
    }
    const unsigned added = op_axes(op, &axes, dims.rank);
    for (size_t i = 0, next = 0; i < dims.rank; i++) {
        dims.at[i] = added >> i & 1 ? 1 : from->at[next++];
    }
    return reshape_to(op, &dims);
}

static bool transpose(OnnxOp *op) {
    const TensorView whole = op_view(op, 0);
    const NumberList axes = op_attribute_list(op, "perm");
    const size_t rank = whole.dims.rank;
    size_t order[MOST_RANK];
    if (axes.count > 0 && op_axes(op, &axes, rank) != (1U << rank) - 1) {
        return op_misfit(op);
    }
    for (size_t i = 0; i < rank; i++) {
        order[i] = op_axis(op, list_int(&axes, i, (int64_t)(rank - 1 - i)), rank);
    }
    const TensorView permuted = view_permuted(&whole, order);
    return op_set_view(op, 0, &permuted.dims, &permuted);
}

static bool expand(OnnxOp *op) {
    const TensorView whole = op_view(op, 0);
    Dims dims = op_sizes(op, NULL, 1);
    if (!dims_broadcast(&dims, &whole.dims)) {
        return op_misfit(op);
    }
    const TensorView wide = view_broadcast(&whole, &dims);
    return op_set_view(op, 0, &dims, &wide);
}

static bool tile(OnnxOp *op) {
    const TensorView whole = op_view(op, 0);
    TensorView tiled = {.tensor = whole.tensor};
    Dims dims = op_sizes(op, NULL, 1);
    if (dims.rank != whole.dims.rank) {
        return op_misfit(op);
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
    return fits_a_view ? op_set_view(op, 0, &dims, &tiled) : op_set_dims(op, 0, &dims);
}

static bool move_blocks(OnnxOp *op) {
    Dims dims = *op_dims(op, 0);
    const double block = (double)op_int(op, "blocksize", 0);
    if (dims.rank != 4 || block < 1) {
        return op_misfit(op);
    }
    const bool to_space = op_is(op, "DepthToSpace");
    const double channels = (double)dims.at[1];
    dims.at[1] = size_from(to_space ? channels / (block * block) : channels * block * block);
    for (size_t i = 2; i < 4; i++) {
        dims.at[i] = size_from(to_space ? (double)dims.at[i] * block : (double)dims.at[i] / block);
    }
    return dims_elements(&dims) == dims_elements(op_dims(op, 0)) ? op_set_dims(op, 0, &dims)
                                                                 : op_misfit(op);
}

static bool pad(OnnxOp *op) {
    Dims dims = *op_dims(op, 0);
    const NumberList pads = op_list(op, op_attribute(op, "paddings") ? "paddings" : "pads", 1);
    const NumberList axes = op_list(op, NULL, 3);
    const size_t count = axes.count > 0 ? axes.count : dims.rank;
    if (count > 0 && pads.count != 2 * count) {
        return op_misfit(op);
    }
    for (size_t i = 0; i < count; i++) {
        size_t *size = &dims.at[op_axis(op, list_int(&axes, i, (int64_t)i), dims.rank)];
        *size = size_from((double)*size + list_real(&pads, i) + list_real(&pads, count + i));
    }
    return op_set_dims(op, 0, &dims);
}

static void fold_concatenation(OnnxOp *op, const Dims *dims, size_t axis) {
    const size_t blocks = op_fold(op, 0) > 0 ? dims_span(dims, 0, axis) : 0;
    for (size_t next = 0, block = 0; block < blocks; block++) {
        for (size_t i = 0; i < op->node.input_count; i++) {
            const size_t length = dims_elements(op_dims(op, i)) / blocks;
            for (size_t j = 0; j < length; j++) {
                op_store(op, next++, op_value(op, i, block * length + j));
            }
        }
    }
}

// The quantised form starts with the output's scale and zero point, and each part has its own.
static bool concatenate(OnnxOp *op) {
    const bool quantised = op_is(op, "QLinearConcat");
    const size_t first = quantised ? 2 : 0;
    bool folds = !quantised && op->node.input_count <= MOST_FOLDED_AT_ONCE;
    Dims dims = op_require(op, first);
    const size_t axis = op_axis(op, op_int(op, "axis", 1), dims.rank);
    dims.at[axis] = 0;
    for (size_t i = first; i < op->node.input_count; i += quantised ? 3 : 1) {
        Dims part = op_require(op, i);
        const size_t length = part.at[axis];
        part.at[axis] = dims.at[axis];
        if (!dims_equal(&part, &dims)) {
            return op_misfit(op);
        }
        dims.at[axis] = size_from((double)dims.at[axis] + (double)length);
        folds &= op_has_values(op, i);
    }
    op_set_type(op, 0, op->gave_up ? ELEMENT_UNKNOWN : op_input(op, first)->type);
    if (op_set_dims(op, 0, &dims) && folds) {
        fold_concatenation(op, &dims, axis);
    }
    return true;
}

static bool split(OnnxOp *op) {
    TensorView part = op_view(op, 0);
    const NumberList lengths = op_list(op, "split", 1);
    const size_t axis = op_axis(op, op_int(op, "axis", 0), part.dims.rank);
    const size_t parts = op->node.output_count;
    if (parts == 0 || (lengths.count > 0 && lengths.count != parts)) {
        return op_misfit(op);
    }
    size_t left = part.dims.at[axis];
    const size_t even = divide_up(left, parts);
    for (size_t i = 0; i < parts; i++) {
        const size_t length = (size_t)list_int(&lengths, i, (int64_t)min_size(even, left));
        if (length > left) {
            return op_misfit(op);
        }
        part.dims.at[axis] = length;
        op_set_view(op, i, &part.dims, &part);
        part.offset += (int64_t)length * part.strides[axis];
        left -= length;
    }
    return true;
}

const OnnxOperator layout_operators[] = {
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
    {0},
};
