#include "predict/query.h"

Units model_units(Precision precision) {
    static const Units units[PRECISION_COUNT] = {[PRECISION_FP32] = UNITS_FP32,
                                                 [PRECISION_FP16_ACC32] = UNITS_FP32,
                                                 [PRECISION_FP16] = UNITS_HALF2,
                                                 [PRECISION_TENSOR_ACC32] = UNITS_TENSOR,
                                                 [PRECISION_TENSOR_ACC16] = UNITS_TENSOR};
    return units[precision];
}

double model_operand_bytes(const ModelQuery *query) {
    return (double)shape_bytes(&query->shape, query->precision);
}
