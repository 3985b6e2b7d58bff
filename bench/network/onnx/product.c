#include "network/onnx/product.h"

Layer product_layer(const char *part, OnnxProduct product) {
    Layer layer = {.part = part,
                   .shape = {.workload = WORKLOAD_GEMM,
                             .gemm = {.m = product.columns,
                                      .n = product.rows,
                                      .k = product.depth,
                                      .batch = product.batch,
                                      .transpose_a = product.right_transposed,
                                      .transpose_b = product.left_transposed}},
                   .shares_weights = product.right_is_weights};
    layer_forget_tensors(&layer);
    return layer;
}

bool product_operands(OnnxStep *step, Operands *operands) {
    const bool spaced = step_is(step, "QLinearConv QLinearMatMul QGemm");
    const bool gives_integers = step_is(step, "ConvInteger MatMulInteger MatMulInteger16");
    const bool gives_reals = step_is(step, "MatMulIntegerToFloat DynamicQuantizeMatMul");
    *operands = (Operands){spaced ? 3 : 1, spaced || gives_integers || gives_reals};
    if (operands->is_quantised) {
        const Tensor *zero_point = spaced ? step_input(step, step_is(step, "QGemm") ? 8 : 7) : NULL;
        const ElementType wide = gives_integers ? ELEMENT_INT32 : ELEMENT_FP32;
        step_set_type(step, 0, zero_point ? zero_point->type : wide);
    }
    return step_require(step, 0) && step_require(step, operands->right);
}
