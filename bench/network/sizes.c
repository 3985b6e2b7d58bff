#include "network/sizes.h"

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

Dims dims_with(const Dims *dims, size_t axis, size_t size) {
    Dims result = {0};
    for (size_t i = 0; i <= dims->rank; i++) {
        dims_append(&result, i == axis ? size : dims->at[i - (i > axis)]);
    }
    return result;
}

Dims dims_without(const Dims *dims, size_t axis) {
    Dims result = {0};
    for (size_t i = 0; i < dims->rank; i++) {
        if (i != axis) {
            dims_append(&result, dims->at[i]);
        }
    }
    return result;
}

size_t dims_span(const Dims *dims, size_t first, size_t end) {
    size_t product = 1;
    for (size_t i = first; i < end; i++) {
        product *= dims->at[i];
    }
    return product;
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
