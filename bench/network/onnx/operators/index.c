// Operators that pick elements out of a tensor, or out of a sequence.
#include "network/onnx/operators/operators.h"

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
    value = value > most ? most : value;
    return value < least ? least : value;
}

static void slice_axis(TensorView *view, size_t axis, int64_t start, int64_t end, int64_t stride) {
    const int64_t size = (int64_t)view->dims.at[axis];
    const int64_t back = stride < 0;
    start = clamp(start < 0 ? start + size : start, 0, size - back);
    end = clamp(end < 0 ? end + size : end, -back, size - back);
    const int64_t reach = back ? start - end : end - start;
    const int64_t count = reach > 0 && size > 0 ? (reach - 1) / (back ? -stride : stride) + 1 : 0;
    view->dims.at[axis] = (size_t)count;
    view->offset += count > 0 ? start * view->strides[axis] : 0;
    view->strides[axis] *= count > 1 ? stride : 0;
}

static bool slice(OnnxOp *op) {
    TensorView view = op_view(op, 0);
    const NumberList starts = op_list(op, "starts", 1);
    const NumberList ends = op_list(op, "ends", 2);
    const NumberList axes = op_list(op, "axes", 3);
    const NumberList strides = op_list(op, NULL, 4);
    for (size_t i = 0; i < starts.count; i++) {
        const int64_t stride = list_int(&strides, i, 1);
        const size_t axis = op_axis(op, list_int(&axes, i, (int64_t)i), view.dims.rank);
        if (op->gave_up || stride == 0 || i >= ends.count) {
            return op_misfit(op);
        }
        slice_axis(&view, axis, list_int(&starts, i, 0), list_int(&ends, i, 0), stride);
    }
    return op_set_view(op, 0, &view.dims, &view);
}

static void fold_gather(OnnxOp *op, size_t axis) {
    const Dims *from = op_dims(op, 0);
    const Tensor *indices = op_input(op, 1);
    const NumberList picks = {indices->type, indices->data, dims_elements(&indices->dims)};
    const size_t length = dims_span(from, axis + 1, from->rank);
    for (size_t i = 0, count = op_fold(op, 0); i < count; i++) {
        size_t row = axis_index(list_int(&picks, i / length % picks.count, 0), from->at[axis]);
        if (row >= from->at[axis]) {
            op->folded->data = NULL;
            return;
        }
        row += i / length / picks.count * from->at[axis];
        op_store(op, i, op_value(op, 0, row * length + i % length));
    }
}

static bool gather(OnnxOp *op) {
    Dims from = *op_dims(op, 0);
    const bool quantised = op_is(op, "GatherBlockQuantized");
    const size_t axis = op_axis(op, op_int(op, quantised ? "gather_axis" : "axis", 0), from.rank);
    if (op->gave_up || (quantised && !op_input(op, 2))) {
        return op_misfit(op);
    }
    if (quantised) {
        op_set_type(op, 0, op_input(op, 2)->type);
        from.at[from.rank - 1] *= op_note_packing(op, 0);
    }
    Dims dims = {0};
    dims_append_axes(&dims, &from, 0, axis);
    dims_append_axes(&dims, op_dims(op, 1), 0, op_dims(op, 1)->rank);
    dims_append_axes(&dims, &from, axis + 1, from.rank);
    if (op_set_dims(op, 0, &dims) && !quantised && op_has_values(op, 0) && op_has_values(op, 1)) {
        fold_gather(op, axis);
    }
    return true;
}

static bool gather_elements(OnnxOp *op) {
    const Dims dims = op_require(op, 1);
    return op_set_dims(op, 0, &dims);
}

static bool gather_by_coordinates(OnnxOp *op) {
    const Dims *from = op_dims(op, 0);
    const Dims *indices = op_dims(op, 1);
    const size_t batch_axes = (size_t)op_int(op, "batch_dims", 0);
    if (indices->rank == 0 || batch_axes > from->rank ||
        indices->at[indices->rank - 1] > from->rank - batch_axes) {
        return op_misfit(op);
    }
    Dims dims = dims_without(indices, indices->rank - 1);
    dims_append_axes(&dims, from, batch_axes + indices->at[indices->rank - 1], from->rank);
    return op_set_dims(op, 0, &dims);
}

static bool top_k(OnnxOp *op) {
    Dims dims = *op_dims(op, 0);
    op_set_type(op, 1, ELEMENT_INT64);
    const NumberList count = op_list(op, "k", 1);
    dims.at[op_axis(op, op_int(op, "axis", -1), dims.rank)] = (size_t)list_int(&count, 0, -1);
    return op_set_dims(op, 0, &dims) && op_set_dims(op, 1, &dims);
}

static bool one_hot(OnnxOp *op) {
    op_set_type(op, 0, op_input(op, 2)->type);
    const NumberList depth = op_list(op, NULL, 1);
    const size_t axis = op_axis(op, op_int(op, "axis", -1), op_dims(op, 0)->rank + 1);
    const Dims dims = dims_with(op_dims(op, 0), axis, (size_t)list_int(&depth, 0, -1));
    return op_set_dims(op, 0, &dims);
}

// Exporters write "count from 0" as the places of the ones in an array of ones.
static bool non_zero(OnnxOp *op) {
    const Dims *from = op_dims(op, 0);
    const size_t count = dims_elements(from);
    op_set_type(op, 0, ELEMENT_INT64);
    if (!op_has_values(op, 0) || count > MOST_FOLDED_AT_ONCE) {
        return op_needs_a_run(op);
    }
    Dims dims = {2, {max_size(from->rank, 1), 0}};
    for (size_t i = 0; i < count; i++) {
        dims.at[1] += op_value(op, 0, i) != 0;
    }
    const bool folds = op_set_dims(op, 0, &dims) && from->rank == 1 && op_fold(op, 0);
    for (size_t i = 0, next = 0; folds && i < count; i++) {
        if (op_value(op, 0, i) != 0) {
            op_store(op, next++, (double)i);
        }
    }
    return true;
}

static bool embed(OnnxOp *op) {
    const Dims *tokens = op_dims(op, 0);
    const Dims table = op_require(op, 2);
    if (tokens->rank != 2 || table.rank != 2) {
        return op_misfit(op);
    }
    const Dims dims = dims_with(tokens, 2, table.at[1]);
    const ElementType type =
        op_is(op, "QEmbedLayerNormalization") ? ELEMENT_FP32 : op_input(op, 2)->type;
    op_set_type(op, 0, type);
    op_set_type(op, 1, ELEMENT_INT32);
    op_set_type(op, 2, type);
    return op_set_dims(op, 0, &dims) && op_set_dims(op, 1, &(Dims){1, {tokens->at[0]}}) &&
           op_set_dims(op, 2, &dims);
}

static bool piece_of_split(OnnxOp *op, OnnxOp *split, int64_t position) {
    Dims dims = op_require(split, 0);
    const NumberList lengths = op_list(split, NULL, 1);
    op->cause = split->cause;
    op->gave_up = split->gave_up;
    const bool listed = lengths.count > 0 && op_dims(split, 1)->rank > 0;
    const size_t even = listed ? 1 : (size_t)list_int(&lengths, 0, 1);
    if ((int64_t)even < 1) {
        return op_misfit(op);
    }
    const size_t axis = op_axis(op, op_int(split, "axis", 0), dims.rank);
    const size_t index =
        op_axis(op, position, listed ? lengths.count : divide_up(dims.at[axis], even));
    dims.at[axis] = listed ? (size_t)list_int(&lengths, index, 0)
                           : min_size(even, dims.at[axis] - index * even);
    if (lengths.count == 0 && !op_int(split, "keepdims", 1)) {
        dims = dims_without(&dims, axis);
    }
    return op_set_dims(op, 0, &dims);
}

// A sequence has no sizes of its own, so this looks at the node that produced it.
static bool sequence_at(OnnxOp *op) {
    const Tensor *sequence = op_input(op, 0);
    const NumberList position = op_list(op, NULL, 1);
    if (op->gave_up || !sequence || sequence->producer == NO_INDEX) {
        return op_needs_a_run(op);
    }
    const Node *node = &op->reader->network->nodes[sequence->producer];
    OnnxOp producer = {op->reader, op->scope, node->message, .node = *node};
    if (op_is(&producer, "SplitToSequence")) {
        return piece_of_split(op, &producer, list_int(&position, 0, 0));
    }
    const Dims *dims = op_dims(&producer, axis_index(list_int(&position, 0, 0), node->input_count));
    return dims && op_is(&producer, "SequenceConstruct") ? op_set_dims(op, 0, dims)
                                                         : op_needs_a_run(op);
}

static bool indices_from_values(OnnxOp *op) {
    op_set_type(op, 0, ELEMENT_INT64);
    return op_needs_a_run(op);
}

static bool without_rule(OnnxOp *op) {
    return op_give_up(op, "has no rule for its sizes here");
}

const OnnxOperator index_operators[] = {
    {"Slice DynamicSlice", slice, 1, false},
    {"Gather GatherBlockQuantized", gather, 2, false},
    {"GatherElements", gather_elements, 0, false},
    {"GatherND", gather_by_coordinates, 2, false},
    {"TopK", top_k, 1, false},
    {"OneHot", one_hot, 3, false},
    {"NonZero", non_zero, 1, false},
    {"EmbedLayerNormalization QEmbedLayerNormalization", embed, 1, false},
    {"SequenceAt", sequence_at, 0, false},
    {"NonMaxSuppression", indices_from_values, 0, false},
    {"Compress Unique ImageDecoder StringNormalizer StringSplit", op_needs_a_run, 0, false},
    {"SplitToSequence SequenceConstruct SequenceEmpty SequenceInsert SequenceErase SequenceLength "
     "ConcatFromSequence Optional OptionalGetElement OptionalHasElement Det Multinomial "
     "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss MelWeightMatrix CenterCropPad AffineGrid "
     "MaxUnpool TfIdfVectorizer StringConcat RegexFullMatch ZipMap LabelEncoder CategoryMapper "
     "ArrayFeatureExtractor OneHotEncoder DictVectorizer FeatureVectorizer CastMap TreeEnsemble "
     "TreeEnsembleClassifier TreeEnsembleRegressor",
     without_rule, 0, false},
    {0},
};
