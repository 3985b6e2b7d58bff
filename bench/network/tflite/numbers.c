// Works out the short lists of whole numbers in which a TFLite graph computes its own sizes.
#include "network/tflite/reader.h"

static const SizeList unknown = {0};

static size_t input_of(const TfliteOp *op, size_t input) {
    return input < op->node->input_count ? op->node->inputs[input] : NO_INDEX;
}

const Dims *tflite_dims(const TfliteOp *op, size_t input) {
    const size_t index = input_of(op, input);
    const Tensor *tensor = index == NO_INDEX ? NULL : &op->network->tensors[index];
    return tensor && tensor->has_dims ? &tensor->dims : NULL;
}

const SizeList *tflite_numbers(const TfliteOp *op, size_t input) {
    const size_t index = input_of(op, input);
    return index == NO_INDEX ? &unknown : &op->notes[index].numbers;
}

SizeList size_list_stored(const Tensor *tensor, FlatVector stored) {
    SizeList numbers = {.count = dims_elements(&tensor->dims)};
    if ((tensor->type != ELEMENT_INT32 && tensor->type != ELEMENT_INT64) ||
        numbers.count > MOST_RANK || stored.count != tensor_bytes(tensor)) {
        return unknown;
    }
    for (size_t i = 0; i < numbers.count; i++) {
        numbers.at[i] = element_value(tensor->type, flat_bytes(stored), i);
    }
    return numbers;
}

static SizeList measure(const Dims *dims) {
    SizeList sizes = {.count = dims->rank};
    for (size_t i = 0; i < dims->rank; i++) {
        sizes.at[i] = (double)dims->at[i];
    }
    return sizes;
}

static SizeList pick(const SizeList *from, SizeList places) {
    for (size_t i = 0; i < places.count; i++) {
        const double place = places.at[i] + (places.at[i] < 0 ? (double)from->count : 0);
        if (!(place >= 0 && place < (double)from->count)) {
            return unknown;
        }
        places.at[i] = from->at[(size_t)place];
    }
    return places;
}

static SizeList slice(const TfliteOp *op, size_t count) {
    const SizeList *begin = tflite_numbers(op, 1);
    const SizeList *stride = tflite_numbers(op, 3);
    const FlatTable options = op->options;
    if (begin->count != 1 || stride->count != 1 || stride->at[0] != 1 ||
        flat_number(options, SLICE_ELLIPSIS_MASK, FLAT_WORD, 0) ||
        flat_number(options, SLICE_NEW_AXIS_MASK, FLAT_WORD, 0)) {
        return unknown;
    }
    const bool from_start = flat_number(options, SLICE_BEGIN_MASK, FLAT_WORD, 0) & 1;
    SizeList places = {.count = count};
    for (size_t i = 0; i < count; i++) {
        places.at[i] = (from_start ? 0 : begin->at[0]) + (double)i;
    }
    return pick(tflite_numbers(op, 0), places);
}

static SizeList join(const TfliteOp *op) {
    SizeList joined = {0};
    for (size_t i = 0; i < op->node->input_count; i++) {
        const SizeList *part = tflite_numbers(op, i);
        if (part->count == 0 || joined.count + part->count > MOST_RANK) {
            return unknown;
        }
        for (size_t j = 0; j < part->count; j++) {
            joined.at[joined.count++] = part->at[j];
        }
    }
    return joined;
}

static SizeList multiply_all(const SizeList *factors) {
    SizeList product = {factors->count > 0, {1}};
    for (size_t i = 0; i < factors->count; i++) {
        product.at[0] *= factors->at[i];
    }
    return product;
}

static SizeList combine(const TfliteOp *op, size_t count) {
    const SizeList *left = tflite_numbers(op, 0);
    const SizeList *right = tflite_numbers(op, 1);
    SizeList result = {.count = left->count > 0 && right->count > 0 ? count : 0};
    for (size_t i = 0; i < result.count; i++) {
        const double a = left->at[i % left->count];
        const double b = right->at[i % right->count];
        result.at[i] = op->code == TFLITE_ADD ? a + b : a * b;
    }
    return result;
}

static SizeList compute(const TfliteOp *op, const Dims *first, size_t count) {
    const bool is_list = first->rank + (op->code == TFLITE_PACK) <= 1;
    if (op->code != TFLITE_SHAPE && !is_list) {
        return unknown;
    }
    switch (op->code) {
    case TFLITE_SHAPE:
        return measure(first);
    case TFLITE_STRIDED_SLICE:
        return slice(op, count);
    case TFLITE_GATHER:
        return pick(tflite_numbers(op, 0), *tflite_numbers(op, 1));
    case TFLITE_PACK:
    case TFLITE_CONCATENATION:
        return join(op);
    case TFLITE_REDUCE_PROD:
        return multiply_all(tflite_numbers(op, 0));
    case TFLITE_ADD:
    case TFLITE_MUL:
        return combine(op, count);
    default:
        return unknown;
    }
}

SizeList size_list_computed(const TfliteOp *op, size_t count) {
    const Dims *first = tflite_dims(op, 0);
    const SizeList numbers = first && count <= MOST_RANK ? compute(op, first, count) : unknown;
    return numbers.count == count ? numbers : unknown;
}
