#include "network/tensor.h"

#include "core/bfloat.h"
#include "core/half.h"
#include "support/text.h"

#include <math.h>

const ElementTypeInfo element_types[ELEMENT_COUNT] = {
    [ELEMENT_UNKNOWN] = {"unknown", 0, false, false},
    [ELEMENT_FP32] = {"fp32", 32, true, true},
    [ELEMENT_UINT8] = {"uint8", 8, false, true},
    [ELEMENT_INT8] = {"int8", 8, false, true},
    [ELEMENT_UINT16] = {"uint16", 16, false, true},
    [ELEMENT_INT16] = {"int16", 16, false, true},
    [ELEMENT_INT32] = {"int32", 32, false, true},
    [ELEMENT_INT64] = {"int64", 64, false, true},
    [ELEMENT_STRING] = {"string", 0, false, false},
    [ELEMENT_BOOL] = {"bool", 8, false, true},
    [ELEMENT_FP16] = {"fp16", 16, true, true},
    [ELEMENT_FP64] = {"fp64", 64, true, true},
    [ELEMENT_UINT32] = {"uint32", 32, false, true},
    [ELEMENT_UINT64] = {"uint64", 64, false, true},
    [ELEMENT_COMPLEX64] = {"complex64", 64, false, false},
    [ELEMENT_COMPLEX128] = {"complex128", 128, false, false},
    [ELEMENT_BF16] = {"bf16", 16, true, true},
    [ELEMENT_FP8_E4M3] = {"fp8", 8, true, false},
    [ELEMENT_FP8_E4M3_UZ] = {"fp8", 8, true, false},
    [ELEMENT_FP8_E5M2] = {"fp8", 8, true, false},
    [ELEMENT_FP8_E5M2_UZ] = {"fp8", 8, true, false},
    [ELEMENT_UINT4] = {"uint4", 4, false, false},
    [ELEMENT_INT4] = {"int4", 4, false, false},
    [ELEMENT_FP4] = {"fp4", 4, true, false},
    [ELEMENT_FP8_E8M0] = {"fp8", 8, true, false},
    [ELEMENT_UINT2] = {"uint2", 2, false, false},
    [ELEMENT_INT2] = {"int2", 2, false, false},
    [ELEMENT_FP6_E2M3] = {"fp6", 6, true, false},
    [ELEMENT_FP6_E3M2] = {"fp6", 6, true, false},
};

ElementType element_type_of(int64_t number) {
    return number > 0 && number < ELEMENT_COUNT ? (ElementType)number : ELEMENT_UNKNOWN;
}

double element_value(ElementType type, const void *data, size_t index) {
    union {
        uint64_t whole;
        float single;
        double real;
    } element = {0};
    if (!element_types[type].is_readable) {
        return NAN;
    }
    const size_t bytes = element_types[type].bits / 8;
    memcpy(&element, (const char *)data + index * bytes, bytes);
    switch (type) {
    case ELEMENT_FP32:
        return element.single;
    case ELEMENT_FP64:
        return element.real;
    case ELEMENT_FP16:
        return half_to_float((Half)element.whole);
    case ELEMENT_BF16:
        return bfloat_to_float((Bfloat)element.whole);
    case ELEMENT_INT8:
        return (int8_t)element.whole;
    case ELEMENT_INT16:
        return (int16_t)element.whole;
    case ELEMENT_INT32:
        return (int32_t)element.whole;
    case ELEMENT_INT64:
        return (double)(int64_t)element.whole;
    default:
        return (double)element.whole;
    }
}

void element_store(ElementType type, void *data, size_t index, double value) {
    uint64_t bits = 0;
    switch (type) {
    case ELEMENT_FP32:
        bits = bits_of_float((float)value);
        break;
    case ELEMENT_FP64:
        memcpy(&bits, &value, sizeof value);
        break;
    case ELEMENT_FP16:
        bits = half_from_double(value);
        break;
    case ELEMENT_BF16:
        bits = bfloat_from_float((float)value);
        break;
    case ELEMENT_BOOL:
        bits = value != 0;
        break;
    default:
        bits = value < 0x1p63 ? (uint64_t)(int64_t)fmax(value, -0x1p63) : INT64_MAX;
    }
    const size_t bytes = element_types[type].bits / 8;
    memcpy((char *)data + index * bytes, &bits, bytes);
}

size_t tensor_bytes(const Tensor *tensor) {
    return divide_up(dims_elements(&tensor->dims) * element_types[tensor->type].bits, 8);
}

bool dims_are_possible(const Dims *dims) {
    double product = 1;
    for (size_t i = 0; i < dims->rank; i++) {
        product *= (double)max_size(dims->at[i], 1);
    }
    return product <= (double)MOST_TENSOR_ELEMENTS;
}

size_t dims_span(const Dims *dims, size_t first, size_t end) {
    size_t product = 1;
    for (size_t i = first; i < end; i++) {
        if (__builtin_mul_overflow(product, dims->at[i], &product)) {
            product = SIZE_MAX;
        }
    }
    return product;
}

size_t dims_elements(const Dims *dims) {
    return dims_span(dims, 0, dims->rank);
}

bool dims_equal(const Dims *a, const Dims *b) {
    return a->rank == b->rank && memcmp(a->at, b->at, a->rank * sizeof a->at[0]) == 0;
}

DimsText dims_text(const Dims *dims) {
    DimsText result = {"scalar"};
    for (size_t i = 0; i < dims->rank; i++) {
        (i ? text_append : text_format)(result.text, sizeof result.text, "%s%zu", i ? "x" : "",
                                        dims->at[i]);
    }
    return result;
}

TensorView view_whole(size_t tensor, const Dims *dims) {
    TensorView view = {.tensor = tensor, .dims = *dims};
    size_t stride = 1;
    for (size_t i = dims->rank; i-- > 0;) {
        view.strides[i] = (int64_t)stride;
        stride *= dims->at[i];
    }
    return view;
}

TensorView view_permuted(const TensorView *view, const size_t *order) {
    TensorView result = *view;
    for (size_t i = 0; i < view->dims.rank; i++) {
        result.dims.at[i] = view->dims.at[order[i]];
        result.strides[i] = view->strides[order[i]];
    }
    return result;
}

size_t view_position(const TensorView *view, size_t index) {
    int64_t position = view->offset;
    for (size_t i = view->dims.rank; i-- > 0 && index > 0;) {
        position += (int64_t)(index % view->dims.at[i]) * view->strides[i];
        index /= view->dims.at[i];
    }
    return (size_t)position;
}

// Row by row, since finding a position takes divisions.
static void copy_along(const TensorView *view, const float *from, float *to, bool gathering) {
    const size_t count = dims_elements(&view->dims);
    const size_t rank = view->dims.rank;
    const size_t length = rank > 0 ? view->dims.at[rank - 1] : 1;
    const int64_t stride = rank > 0 ? view->strides[rank - 1] : 0;
    for (size_t row = 0; row < count; row += length) {
        int64_t position = (int64_t)view_position(view, row);
        for (int64_t i = (int64_t)row; i < (int64_t)(row + length); i++, position += stride) {
            to[gathering ? i : position] = from[gathering ? position : i];
        }
    }
}

void view_gather(const TensorView *view, const float *tensor, float *walked) {
    copy_along(view, tensor, walked, true);
}

void view_scatter(const TensorView *view, const float *walked, float *tensor) {
    copy_along(view, walked, tensor, false);
}

void dims_append(Dims *dims, size_t size) {
    if (dims->rank < MOST_RANK) {
        dims->at[dims->rank++] = size;
    } else {
        dims->at[0] = SIZE_MAX;
    }
}

size_t size_from(double value) {
    return value >= 0 && value <= (double)MOST_TENSOR_ELEMENTS ? (size_t)value : SIZE_MAX;
}

void dims_append_axes(Dims *dims, const Dims *from, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        dims_append(dims, from->at[i]);
    }
}

Dims dims_with(const Dims *dims, size_t axis, size_t size) {
    Dims result = {0};
    for (size_t i = 0; i <= dims->rank; i++) {
        dims_append(&result, i == axis ? size : dims->at[i - (i > axis)]);
    }
    return result;
}

Dims dims_without(const Dims *dims, size_t axis) {
    Dims result = {0};
    dims_append_axes(&result, dims, 0, axis);
    dims_append_axes(&result, dims, axis + 1, dims->rank);
    return result;
}

bool dims_broadcast(Dims *dims, const Dims *other) {
    Dims wide = dims->rank >= other->rank ? *dims : *other;
    const Dims *narrow = dims->rank >= other->rank ? other : dims;
    for (size_t i = 0; i < narrow->rank; i++) {
        size_t *size = &wide.at[wide.rank - narrow->rank + i];
        if (*size == 1) {
            *size = narrow->at[i];
        } else if (narrow->at[i] != 1 && narrow->at[i] != *size) {
            return false;
        }
    }
    *dims = wide;
    return true;
}

TensorView view_broadcast(const TensorView *view, const Dims *dims) {
    TensorView wide = {.tensor = view->tensor, .dims = *dims, .offset = view->offset};
    for (size_t i = 0; i < view->dims.rank; i++) {
        wide.strides[dims->rank - view->dims.rank + i] =
            view->dims.at[i] == 1 ? 0 : view->strides[i];
    }
    return wide;
}
