// Matrix products.
#include "network/onnx/product.h"

// A vector is a row on the left, and a column on the right.
static Dims as_matrices(const Dims *dims, bool is_right) {
    return dims->rank == 1 ? dims_with(dims, is_right, 1) : *dims;
}

static Dims leading_axes(const Dims *matrices) {
    Dims leading = *matrices;
    leading.rank -= 2;
    return leading;
}

// The matrices as they are stored, repeated along the axes on which they broadcast.
static TensorView stacked(size_t tensor, const Dims *matrices, const Dims *leading) {
    Dims dims = *leading;
    dims_append(&dims, matrices->at[matrices->rank - 2]);
    dims_append(&dims, matrices->at[matrices->rank - 1]);
    const TensorView whole = view_whole(tensor, matrices);
    return view_broadcast(&whole, &dims);
}

static bool multiply(OnnxStep *step) {
    Operands operands;
    if (!product_operands(step, &operands)) {
        return false;
    }
    if (step_int(step, "transBatchA", 0) || step_int(step, "transBatchB", 0)) {
        return step_give_up(step, "transposes its batch, which is not read here");
    }
    const size_t ranks[] = {step_dims(step, 0)->rank, step_dims(step, operands.right)->rank};
    if (ranks[0] == 0 || ranks[1] == 0) {
        return step_misfit(step);
    }
    const Dims left = as_matrices(step_dims(step, 0), false);
    const Dims right = as_matrices(step_dims(step, operands.right), true);
    const Dims right_leading = leading_axes(&right);
    Dims dims = leading_axes(&left);
    OnnxProduct product = {.left_transposed = ranks[0] > 1 && step_int(step, "transA", 0),
                           .right_transposed = ranks[1] > 1 && step_int(step, "transB", 0)};
    product.rows = left.at[left.rank - 2 + product.left_transposed];
    product.depth = left.at[left.rank - 1 - product.left_transposed];
    product.columns = right.at[right.rank - 1 - product.right_transposed];
    if (!dims_broadcast(&dims, &right_leading) ||
        right.at[right.rank - 2 + product.right_transposed] != product.depth) {
        return step_misfit(step);
    }
    const Dims leading = dims;
    if (ranks[0] > 1) {
        dims_append(&dims, product.rows);
    }
    if (ranks[1] > 1) {
        dims_append(&dims, product.columns);
    }
    if (!step_set_dims(step, 0, &dims)) {
        return false;
    }
    // A stack of matrices times one matrix is one tall product, and every framework runs it so.
    const bool is_tall = dims_elements(&right_leading) == 1 && !product.left_transposed;
    product.batch = is_tall ? 1 : dims_elements(&leading);
    product.rows *= is_tall ? dims_elements(&leading) : 1;
    product.right_is_weights = is_tall && step_input(step, operands.right)->is_constant;
    Layer layer = product_layer("", product);
    if (!operands.is_quantised) {
        layer.operands[0] =
            is_tall ? step_view(step, 1) : stacked(step->node.inputs[1], &right, &leading);
        layer.operands[1] = stacked(step->node.inputs[0], &left, &leading);
        layer.output = view_whole(step_output_index(step), &dims);
    }
    return step_add_layer(step, &layer);
}

// The weights are packed into a few bits each, one output's after another's.
static bool multiply_packed(OnnxStep *step) {
    Dims dims = *step_dims(step, 0);
    const size_t depth = (size_t)step_int(step, "K", 0);
    const size_t columns = (size_t)step_int(step, "N", 0);
    step_note_packing(step, 1);
    if (dims.rank == 0 || dims.at[dims.rank - 1] != depth) {
        return step_misfit(step);
    }
    dims.at[dims.rank - 1] = columns;
    Layer layer = product_layer("", (OnnxProduct){.batch = 1,
                                                  .rows = dims_span(&dims, 0, dims.rank - 1),
                                                  .columns = columns,
                                                  .depth = depth,
                                                  .right_transposed = true,
                                                  .right_is_weights = true});
    return step_set_dims(step, 0, &dims) && step_add_layer(step, &layer);
}

const RuleEntry product_rules[] = {
    {"MatMul Gemm FusedMatMul TransposeMatMul FusedGemm GemmFastGelu MatMulInteger MatMulInteger16 "
     "MatMulIntegerToFloat DynamicQuantizeMatMul QLinearMatMul QGemm",
     multiply, 0, true},
    {"MatMulNBits MatMulBnb4", multiply_packed, 1, true},
    {"Einsum", einsum, 1, true},
    {NULL, NULL, 0, false},
};
