#include "network/tflite/numbers.h"

#include "network/tflite/codes.h"

static const Numbers unknown = {0};

static size_t input_of(const Operation *operation, size_t input) {
    return input < operation->node->input_count ? operation->node->inputs[input] : NO_INDEX;
}

const Dims *operation_dims(const Operation *operation, size_t input) {
    const size_t index = input_of(operation, input);
    const Tensor *tensor = index == NO_INDEX ? NULL : &operation->network->tensors[index];
    return tensor && tensor->has_dims ? &tensor->dims : NULL;
}

const Numbers *operation_numbers(const Operation *operation, size_t input) {
    const size_t index = input_of(operation, input);
    return index == NO_INDEX ? &unknown : &operation->notes[index].numbers;
}

Numbers numbers_stored(const Tensor *tensor, const void *data, size_t bytes) {
    Numbers numbers = {.count = dims_elements(&tensor->dims)};
    if ((tensor->type != ELEMENT_INT32 && tensor->type != ELEMENT_INT64) ||
        numbers.count > MOST_RANK || bytes != tensor_bytes(tensor)) {
        return unknown;
    }
    for (size_t i = 0; i < numbers.count; i++) {
        numbers.at[i] = element_value(tensor->type, data, i);
    }
    return numbers;
}

static Numbers measure(const Dims *dims) {
    Numbers sizes = {.count = dims->rank};
    for (size_t i = 0; i < dims->rank; i++) {
        sizes.at[i] = (double)dims->at[i];
    }
    return sizes;
}

static Numbers pick(const Numbers *from, Numbers places) {
    for (size_t i = 0; i < places.count; i++) {
        const double place = places.at[i] + (places.at[i] < 0 ? (double)from->count : 0);
        if (!(place >= 0 && place < (double)from->count)) {
            return unknown;
        }
        places.at[i] = from->at[(size_t)place];
    }
    return places;
}

static Numbers slice(const Operation *operation, size_t count) {
    const Numbers *begin = operation_numbers(operation, 1);
    const Numbers *stride = operation_numbers(operation, 3);
    const FlatTable options = operation->options;
    if (begin->count != 1 || stride->count != 1 || stride->at[0] != 1 ||
        flat_number(options, SLICE_ELLIPSIS_MASK, sizeof(int32_t), 0) ||
        flat_number(options, SLICE_NEW_AXIS_MASK, sizeof(int32_t), 0)) {
        return unknown;
    }
    const bool from_start = flat_number(options, SLICE_BEGIN_MASK, sizeof(int32_t), 0) & 1;
    Numbers places = {.count = count};
    for (size_t i = 0; i < count; i++) {
        places.at[i] = (from_start ? 0 : begin->at[0]) + (double)i;
    }
    return pick(operation_numbers(operation, 0), places);
}

static Numbers join(const Operation *operation) {
    Numbers joined = {0};
    for (size_t i = 0; i < operation->node->input_count; i++) {
        const Numbers *part = operation_numbers(operation, i);
        if (part->count == 0 || joined.count + part->count > MOST_RANK) {
            return unknown;
        }
        for (size_t j = 0; j < part->count; j++) {
            joined.at[joined.count++] = part->at[j];
        }
    }
    return joined;
}

static Numbers multiply_all(const Numbers *factors) {
    Numbers product = {factors->count > 0, {1}};
    for (size_t i = 0; i < factors->count; i++) {
        product.at[0] *= factors->at[i];
    }
    return product;
}

static Numbers combine(const Operation *operation, size_t count) {
    const Numbers *left = operation_numbers(operation, 0);
    const Numbers *right = operation_numbers(operation, 1);
    Numbers result = {.count = left->count > 0 && right->count > 0 ? count : 0};
    for (size_t i = 0; i < result.count; i++) {
        const double a = left->at[i % left->count];
        const double b = right->at[i % right->count];
        result.at[i] = operation->code == TFLITE_ADD ? a + b : a * b;
    }
    return result;
}

static Numbers of_lists(const Operation *operation, size_t count) {
    switch (operation->code) {
    case TFLITE_STRIDED_SLICE:
        return slice(operation, count);
    case TFLITE_GATHER:
        return pick(operation_numbers(operation, 0), *operation_numbers(operation, 1));
    case TFLITE_PACK:
    case TFLITE_CONCATENATION:
        return join(operation);
    case TFLITE_REDUCE_PROD:
        return multiply_all(operation_numbers(operation, 0));
    case TFLITE_ADD:
    case TFLITE_MUL:
        return combine(operation, count);
    default:
        return unknown;
    }
}

Numbers numbers_computed(const Operation *operation, size_t count) {
    const Dims *first = operation_dims(operation, 0);
    if (!first || count > MOST_RANK) {
        return unknown;
    }
    const bool is_list = first->rank + (operation->code == TFLITE_PACK) <= 1;
    const Numbers numbers = operation->code == TFLITE_SHAPE ? measure(first)
                            : is_list                       ? of_lists(operation, count)
                                                            : unknown;
    return numbers.count == count ? numbers : unknown;
}
