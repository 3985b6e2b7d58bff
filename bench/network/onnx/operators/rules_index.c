// Operators that pick elements out of a tensor, or out of a sequence.
#include "network/onnx/step.h"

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

static bool slice(OnnxStep *step) {
    TensorView view = step_view(step, 0);
    List starts, ends, axes, strides;
    if (!step_list(step, "starts", 1, &starts) || !step_list(step, "ends", 2, &ends) ||
        !step_list(step, "axes", 3, &axes) || !step_list(step, NULL, 4, &strides)) {
        return false;
    }
    for (size_t i = 0; i < starts.count; i++) {
        const int64_t stride = list_int(&strides, i, 1);
        size_t axis = 0;
        if (!axis_among(list_int(&axes, i, (int64_t)i), view.dims.rank, &axis) || stride == 0 ||
            i >= ends.count) {
            return step_misfit(step);
        }
        slice_axis(&view, axis, list_int(&starts, i, 0), list_int(&ends, i, 0), stride);
    }
    return step_set_view(step, 0, &view.dims, &view);
}

static bool index_at(const OnnxStep *step, size_t input, size_t at, size_t size, size_t *index) {
    const Tensor *indices = step_input(step, input);
    return axis_among(list_int(&(List){indices->type, indices->data, at + 1}, at, 0), size, index);
}

static void fold_gather(OnnxStep *step, size_t axis) {
    const Dims *from = step_dims(step, 0);
    const size_t picks = dims_elements(step_dims(step, 1));
    const size_t length = dims_span(from, axis + 1, from->rank);
    void *values = step_has_values(step, 0) && step_has_values(step, 1) ? step_fold(step, 0) : NULL;
    Tensor *output = step_output(step, 0);
    for (size_t i = 0; values && i < dims_elements(&output->dims); i++) {
        size_t row = 0;
        if (!index_at(step, 1, i / length % picks, from->at[axis], &row)) {
            output->data = NULL;
            return;
        }
        row += i / length / picks * from->at[axis];
        element_store(output->type, values, i, step_value(step, 0, row * length + i % length));
    }
}

static void append_span(Dims *dims, const Dims *from, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        dims_append(dims, from->at[i]);
    }
}

static bool gather(OnnxStep *step) {
    Dims from = *step_dims(step, 0);
    const bool quantised = step_is(step, "GatherBlockQuantized");
    size_t axis = 0;
    if (!axis_among(step_int(step, quantised ? "gather_axis" : "axis", 0), from.rank, &axis) ||
        (quantised && !step_input(step, 2))) {
        return step_misfit(step);
    }
    if (quantised) {
        step_set_type(step, 0, step_input(step, 2)->type);
        from.at[from.rank - 1] *= step_note_packing(step, 0);
    }
    Dims dims = {0};
    append_span(&dims, &from, 0, axis);
    append_span(&dims, step_dims(step, 1), 0, step_dims(step, 1)->rank);
    append_span(&dims, &from, axis + 1, from.rank);
    if (step_set_dims(step, 0, &dims) && !quantised) {
        fold_gather(step, axis);
    }
    return true;
}

static bool gather_elements(OnnxStep *step) {
    return step_require(step, 1) && step_set_dims(step, 0, step_dims(step, 1));
}

static bool gather_by_coordinates(OnnxStep *step) {
    const Dims *from = step_dims(step, 0);
    const Dims *indices = step_dims(step, 1);
    const size_t batch_axes = (size_t)step_int(step, "batch_dims", 0);
    if (indices->rank == 0 || batch_axes > from->rank ||
        indices->at[indices->rank - 1] > from->rank - batch_axes) {
        return step_misfit(step);
    }
    Dims dims = dims_without(indices, indices->rank - 1);
    append_span(&dims, from, batch_axes + indices->at[indices->rank - 1], from->rank);
    return step_set_dims(step, 0, &dims);
}

static bool top_k(OnnxStep *step) {
    Dims dims = *step_dims(step, 0);
    size_t axis = 0;
    List count;
    step_set_type(step, 1, ELEMENT_INT64);
    if (!step_list(step, "k", 1, &count)) {
        return false;
    }
    if (!axis_among(step_int(step, "axis", -1), dims.rank, &axis)) {
        return step_misfit(step);
    }
    dims.at[axis] = (size_t)list_int(&count, 0, -1);
    return step_set_dims(step, 0, &dims) && step_set_dims(step, 1, &dims);
}

static bool one_hot(OnnxStep *step) {
    size_t axis = 0;
    List depth;
    step_set_type(step, 0, step_input(step, 2)->type);
    if (!step_list(step, NULL, 1, &depth)) {
        return false;
    }
    if (!axis_among(step_int(step, "axis", -1), step_dims(step, 0)->rank + 1, &axis)) {
        return step_misfit(step);
    }
    const Dims dims = dims_with(step_dims(step, 0), axis, (size_t)list_int(&depth, 0, -1));
    return step_set_dims(step, 0, &dims);
}

// Exporters write "count from 0" as the places of the ones in an array of ones.
static bool non_zero(OnnxStep *step) {
    const Dims *from = step_dims(step, 0);
    const size_t count = dims_elements(from);
    step_set_type(step, 0, ELEMENT_INT64);
    if (!step_has_values(step, 0) || count > MOST_FOLDED_AT_ONCE) {
        return step_needs_a_run(step);
    }
    Dims dims = {2, {max_size(from->rank, 1), 0}};
    for (size_t i = 0; i < count; i++) {
        dims.at[1] += step_value(step, 0, i) != 0;
    }
    void *values = step_set_dims(step, 0, &dims) && from->rank == 1 ? step_fold(step, 0) : NULL;
    for (size_t i = 0, next = 0; values && i < count; i++) {
        if (step_value(step, 0, i) != 0) {
            element_store(ELEMENT_INT64, values, next++, (double)i);
        }
    }
    return true;
}

static bool embed(OnnxStep *step) {
    if (!step_require(step, 2)) {
        return false;
    }
    const Dims *tokens = step_dims(step, 0);
    if (tokens->rank != 2 || step_dims(step, 2)->rank != 2) {
        return step_misfit(step);
    }
    const Dims dims = dims_with(tokens, 2, step_dims(step, 2)->at[1]);
    const ElementType type =
        step_is(step, "QEmbedLayerNormalization") ? ELEMENT_FP32 : step_input(step, 2)->type;
    step_set_type(step, 0, type);
    step_set_type(step, 1, ELEMENT_INT32);
    step_set_type(step, 2, type);
    return step_set_dims(step, 0, &dims) && step_set_dims(step, 1, &(Dims){1, {tokens->at[0]}}) &&
           step_set_dims(step, 2, &dims);
}

// `maker` is the SplitToSequence whose piece the step takes.
static bool piece_of_split(OnnxStep *step, OnnxStep *maker, int64_t position) {
    size_t axis = 0;
    size_t index = 0;
    List lengths;
    if (!step_require(maker, 0) || !step_list(maker, NULL, 1, &lengths)) {
        step->cause = maker->cause;
        step->broken = maker->broken;
        return false;
    }
    Dims dims = *step_dims(maker, 0);
    const bool listed = lengths.count > 0 && step_dims(maker, 1)->rank > 0;
    const size_t even = listed ? 1 : (size_t)list_int(&lengths, 0, 1);
    if (!axis_among(step_int(maker, "axis", 0), dims.rank, &axis) || (int64_t)even < 1 ||
        !axis_among(position, listed ? lengths.count : divide_up(dims.at[axis], even), &index)) {
        return step_misfit(step);
    }
    dims.at[axis] = listed ? (size_t)list_int(&lengths, index, 0)
                           : min_size(even, dims.at[axis] - index * even);
    if (lengths.count == 0 && !step_int(maker, "keepdims", 1)) {
        dims = dims_without(&dims, axis);
    }
    return step_set_dims(step, 0, &dims);
}

// A sequence has no sizes of its own, so this looks at the node that made it.
static bool sequence_at(OnnxStep *step) {
    const Tensor *sequence = step_input(step, 0);
    List position;
    if (!step_list(step, NULL, 1, &position)) {
        return false;
    }
    if (!sequence || sequence->producer == NO_INDEX) {
        return step_needs_a_run(step);
    }
    const Node *node = &step->reader->network->nodes[sequence->producer];
    OnnxStep maker = {
        .reader = step->reader, .scope = step->scope, .message = node->message, .node = *node};
    size_t index = 0;
    if (step_is(&maker, "SplitToSequence")) {
        return piece_of_split(step, &maker, list_int(&position, 0, 0));
    }
    return step_is(&maker, "SequenceConstruct") &&
                   axis_among(list_int(&position, 0, 0), node->input_count, &index) &&
                   step_dims(&maker, index)
               ? step_set_dims(step, 0, step_dims(&maker, index))
               : step_needs_a_run(step);
}

static bool indices_from_values(OnnxStep *step) {
    step_set_type(step, 0, ELEMENT_INT64);
    return step_needs_a_run(step);
}

static bool without_rule(OnnxStep *step) {
    return step_give_up(step, "has no rule for its sizes here");
}

const RuleEntry index_rules[] = {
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
    {"Compress Unique ImageDecoder StringNormalizer StringSplit", step_needs_a_run, 0, false},
    {"SplitToSequence SequenceConstruct SequenceEmpty SequenceInsert SequenceErase SequenceLength "
     "ConcatFromSequence Optional OptionalGetElement OptionalHasElement Det Multinomial "
     "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss MelWeightMatrix CenterCropPad AffineGrid "
     "MaxUnpool TfIdfVectorizer StringConcat RegexFullMatch ZipMap LabelEncoder CategoryMapper "
     "ArrayFeatureExtractor OneHotEncoder DictVectorizer FeatureVectorizer CastMap TreeEnsemble "
     "TreeEnsembleClassifier TreeEnsembleRegressor",
     without_rule, 0, false},
    {NULL, NULL, 0, false},
};
