// Matrix products, alone and in recurrent layers.
#include "network/onnx/operators/operators.h"

Layer product_layer(const char *part, OnnxProduct p) {
    Layer layer = {
        .part = part, .shape.workload = WORKLOAD_GEMM, .shares_weights = p.right_is_weights};
    layer.shape.gemm = (GemmShape){.m = p.columns, .n = p.rows, .k = p.depth, .batch = p.batch};
    layer.shape.gemm.transpose_a = p.right_transposed;
    layer.shape.gemm.transpose_b = p.left_transposed;
    layer_forget_tensors(&layer);
    return layer;
}

ProductInputs product_inputs(OnnxOp *op) {
    const bool spaced = op_is(op, "QLinearConv QLinearMatMul QGemm");
    const bool gives_integers = op_is(op, "ConvInteger MatMulInteger MatMulInteger16");
    const bool gives_reals = op_is(op, "MatMulIntegerToFloat DynamicQuantizeMatMul");
    const ProductInputs inputs = {spaced ? 3 : 1, spaced || gives_integers || gives_reals};
    if (inputs.is_quantised) {
        const Tensor *zero_point = spaced ? op_input(op, op_is(op, "QGemm") ? 8 : 7) : NULL;
        const ElementType wide = gives_integers ? ELEMENT_INT32 : ELEMENT_FP32;
        op_set_type(op, 0, zero_point ? zero_point->type : wide);
    }
    op_require(op, 0);
    op_require(op, inputs.right);
    return inputs;
}

// A vector is a row on the left, and a column on the right.
static Dims as_matrices(const Dims *dims, bool is_right) {
    return dims->rank == 1 ? dims_with(dims, is_right, 1) : *dims;
}

// The matrices as they are stored, repeated along the axes on which they broadcast.
static TensorView stacked(size_t tensor, const Dims *matrices, const Dims *leading) {
    Dims dims = *leading;
    dims_append_axes(&dims, matrices, matrices->rank - 2, matrices->rank);
    const TensorView whole = view_whole(tensor, matrices);
    return view_broadcast(&whole, &dims);
}

static bool multiply(OnnxOp *op) {
    const ProductInputs inputs = product_inputs(op);
    if (op->gave_up || op_int(op, "transBatchA", 0) || op_int(op, "transBatchB", 0)) {
        return op_give_up(op, "transposes its batch, which is not read here");
    }
    const size_t ranks[] = {op_dims(op, 0)->rank, op_dims(op, inputs.right)->rank};
    if (ranks[0] == 0 || ranks[1] == 0) {
        return op_misfit(op);
    }
    const Dims left = as_matrices(op_dims(op, 0), false);
    const Dims right = as_matrices(op_dims(op, inputs.right), true);
    Dims leading = left;
    Dims right_leading = right;
    leading.rank -= 2;
    right_leading.rank -= 2;
    OnnxProduct product = {.left_transposed = ranks[0] > 1 && op_int(op, "transA", 0),
                           .right_transposed = ranks[1] > 1 && op_int(op, "transB", 0)};
    product.rows = left.at[left.rank - 2 + product.left_transposed];
    product.depth = left.at[left.rank - 1 - product.left_transposed];
    product.columns = right.at[right.rank - 1 - product.right_transposed];
    if (!dims_broadcast(&leading, &right_leading) ||
        right.at[right.rank - 2 + product.right_transposed] != product.depth) {
        return op_misfit(op);
    }
    Dims dims = leading;
    if (ranks[0] > 1) {
        dims_append(&dims, product.rows);
    }
    if (ranks[1] > 1) {
        dims_append(&dims, product.columns);
    }
    if (!op_set_dims(op, 0, &dims)) {
        return false;
    }
    // A stack of matrices times one matrix is one tall product, and every framework runs it so.
    const bool is_tall = dims_elements(&right_leading) == 1 && !product.left_transposed;
    product.batch = is_tall ? 1 : dims_elements(&leading);
    product.rows *= is_tall ? dims_elements(&leading) : 1;
    product.right_is_weights = is_tall && op_input(op, inputs.right)->is_constant;
    Layer layer = product_layer(NULL, product);
    if (!inputs.is_quantised) {
        layer.operands[0] =
            is_tall ? op_view(op, 1) : stacked(op->node.inputs[1], &right, &leading);
        layer.operands[1] = stacked(op->node.inputs[0], &left, &leading);
        layer.output = view_whole(op_output_index(op), &dims);
    }
    return op_add_layer(op, layer);
}

// The weights are packed into a few bits each, one output's after another's.
static bool multiply_packed(OnnxOp *op) {
    Dims dims = *op_dims(op, 0);
    const size_t depth = (size_t)op_int(op, "K", 0);
    const size_t columns = (size_t)op_int(op, "N", 0);
    op_note_packing(op, 1);
    if (dims.rank == 0 || dims.at[dims.rank - 1] != depth) {
        return op_misfit(op);
    }
    dims.at[dims.rank - 1] = columns;
    const OnnxProduct product = {
        1,     dims_span(&dims, 0, dims.rank - 1), columns,
        depth, .right_transposed = true,           .right_is_weights = true};
    return op_set_dims(op, 0, &dims) && op_add_layer(op, product_layer(NULL, product));
}

static bool add_gates(OnnxOp *op, const char *part, size_t rows, size_t columns, size_t depth,
                      size_t count) {
    const OnnxProduct product = {
        1, rows, columns, depth, .right_transposed = true, .right_is_weights = true};
    Layer layer = product_layer(part, product);
    layer.count = count;
    return op_add_layer(op, layer);
}

// One product for the whole input, and one with the state at every step.
static bool recur(OnnxOp *op) {
    const Dims *input = op_dims(op, 0);
    const Dims *recurrence = op_dims(op, 2);
    const size_t directions = op_text_is(op, "direction", "bidirectional") ? 2 : 1;
    if (input->rank != 3 || recurrence->rank != 3 || dims_elements(recurrence) == 0 ||
        recurrence->at[0] != directions) {
        return op_misfit(op);
    }
    const bool transposed = op_is(op, "DynamicQuantizeLSTM");
    const bool batch_first = op_int(op, "layout", 0) != 0;
    const size_t gates = recurrence->at[1 + transposed];
    const size_t hidden = recurrence->at[2 - transposed];
    const size_t steps = input->at[batch_first];
    const size_t batch = input->at[!batch_first];
    const Dims state = dims_with(&(Dims){2, {batch, hidden}}, batch_first, directions);
    const Dims states = dims_with(&state, batch_first, steps);
    // Unless a GRU resets afterwards, its candidate has to wait for its other two gates.
    const size_t late = op_is(op, "GRU") && !op_int(op, "linear_before_reset", 0) ? hidden : 0;
    return op_set_dims(op, 0, &states) && op_set_dims(op, 1, &state) &&
           op_set_dims(op, 2, &state) &&
           add_gates(op, "inputs", steps * batch, gates, input->at[2], directions) &&
           add_gates(op, "state", batch, gates - late, hidden, directions * steps) &&
           (!late || add_gates(op, "candidate", batch, late, hidden, directions * steps));
}

const OnnxOperator product_operators[] = {
    {"MatMul Gemm FusedMatMul TransposeMatMul FusedGemm GemmFastGelu MatMulInteger MatMulInteger16 "
     "MatMulIntegerToFloat DynamicQuantizeMatMul QLinearMatMul QGemm",
     multiply, 0, true},
    {"MatMulNBits MatMulBnb4", multiply_packed, 1, true},
    {"LSTM GRU RNN DynamicQuantizeLSTM", recur, 3, true},
    {"Einsum", einsum_rule, 1, true},
    {"Conv FusedConv ConvInteger QLinearConv DeformConv", conv_rule, 0, true},
    {"CausalConvWithState", causal_conv_rule, 2, true},
    {"ConvTranspose", conv_transpose_rule, 2, true},
    {0},
};
