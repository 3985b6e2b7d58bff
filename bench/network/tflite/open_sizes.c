#include "network/tflite/open_sizes.h"

#include "network/sizes.h"
#include "network/tflite/codes.h"
#include "network/tflite/slide.h"

#include <math.h>

enum {
    MOST_INPUTS_READ = 64 // for each further output, or a small file could ask for endless work
};

// One open axis of an output. A rule returns its size, or NaN.
typedef struct {
    const Operation *operation;
    const Dims *stored;
    unsigned open_axes;
    size_t axis;
} Question;

static double size_at(const Question *question, size_t input, size_t axis) {
    const Dims *dims = operation_dims(question->operation, input);
    return dims && axis < dims->rank ? (double)dims->at[axis] : NAN;
}

static double number_at(const Question *question, size_t input, size_t index) {
    const Numbers *numbers = operation_numbers(question->operation, input);
    return index < numbers->count ? numbers->at[index] : NAN;
}

static double elements_of(const Question *question, size_t input) {
    const Dims *dims = operation_dims(question->operation, input);
    return dims ? (double)dims_elements(dims) : NAN;
}

// What is left of the elements for this axis, where the input `shape` may state the others.
static double share_of(const Question *question, double elements, size_t shape) {
    size_t unstated = 0;
    for (size_t i = 0; i < question->stored->rank; i++) {
        const double size = question->open_axes >> i & 1 ? number_at(question, shape, i)
                                                         : (double)question->stored->at[i];
        unstated += !(size > 0);
        elements /= size > 0 ? size : 1;
    }
    return unstated == 1 || elements == 1 ? elements : NAN;
}

static double reshaped(const Question *question) {
    const double stated = number_at(question, 1, question->axis);
    return stated > 0 ? stated : share_of(question, elements_of(question, 0), 1);
}

static double fully_connected(const Question *question) {
    const double rows = elements_of(question, 0) / size_at(question, 1, 1);
    return question->stored->rank > 2
               ? size_at(question, 0, question->axis)
               : share_of(question, rows * size_at(question, 1, 0), NO_INDEX);
}

static double multiplied(const Question *question) {
    const Operation *operation = question->operation;
    const Dims *left = operation_dims(operation, 0);
    const Dims *right = operation_dims(operation, 1);
    const size_t from_end = question->stored->rank - question->axis;
    if (!left || !right) {
        return NAN;
    }
    if (from_end == 1) {
        const bool turned = flat_number(operation->options, MATMUL_TRANSPOSE_RIGHT, 1, 0) != 0;
        return size_at(question, 1, right->rank - 1 - turned);
    }
    if (from_end == 2) {
        const bool turned = flat_number(operation->options, MATMUL_TRANSPOSE_LEFT, 1, 0) != 0;
        return size_at(question, 0, left->rank - 2 + turned);
    }
    return fmax(size_at(question, 0, left->rank - from_end),
                size_at(question, 1, right->rank - from_end));
}

static double slid(const Question *question) {
    const Operation *operation = question->operation;
    const size_t axis = question->axis;
    const double size = size_at(question, 0, axis);
    if ((axis != 1 && axis != 2) || isnan(size)) {
        return axis == 0 ? size : NAN;
    }
    const size_t taps = size_from(size_at(question, 1, axis));
    return (double)slide_along(operation->code, operation->options, axis, (size_t)size, taps)
        .positions;
}

static double joined(const Question *question) {
    const Operation *operation = question->operation;
    const int64_t along = flat_number(operation->options, CONCATENATION_AXIS, sizeof(int32_t), 0);
    const bool adds =
        along + (along < 0 ? (int64_t)question->stored->rank : 0) == (int64_t)question->axis;
    double size = 0;
    for (size_t i = 0; i < (adds ? operation->node->input_count : 1); i++) {
        size += size_at(question, i, question->axis);
    }
    return size;
}

static double margins(const Question *question, size_t input, size_t pair) {
    return number_at(question, input, 2 * pair) + number_at(question, input, 2 * pair + 1);
}

static double moved_to_or_from_batch(const Question *question) {
    const Numbers *blocks = operation_numbers(question->operation, 1);
    const bool to_batch = question->operation->code == TFLITE_SPACE_TO_BATCH;
    const size_t axis = question->axis;
    double size = blocks->count > 0 ? size_at(question, 0, axis) : NAN;
    for (size_t i = 0; axis == 0 && i < blocks->count; i++) {
        size = to_batch ? size * blocks->at[i] : size / blocks->at[i];
    }
    if (axis == 0 || axis > blocks->count) {
        return size;
    }
    return to_batch ? (size + margins(question, 2, axis - 1)) / blocks->at[axis - 1]
                    : size * blocks->at[axis - 1] - margins(question, 2, axis - 1);
}

// By their numbers in the schema, the operators that work element by element, normalise, reduce,
// or add or drop an axis of a fixed size.
static bool keeps_its_open_sizes(int64_t code) {
    static const uint8_t codes[] = {0,  6,  8,  11,  13,  14,  18,  19,  20,  21,  25, 28, 40, 41,
                                    42, 43, 47, 50,  53,  54,  55,  56,  57,  58,  59, 61, 62, 63,
                                    64, 66, 70, 71,  72,  73,  74,  75,  76,  78,  82, 83, 88, 89,
                                    92, 98, 99, 101, 106, 108, 111, 114, 117, 123, 150};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        if (codes[i] == code) {
            return true;
        }
    }
    return false;
}

// Takes it, in order, from the inputs that have as many open axes. Other operators, such as
// slices, may shorten an axis, which tells its size only where that was 1.
static double carried(const Question *question) {
    const Operation *operation = question->operation;
    const int count = __builtin_popcount(question->open_axes);
    const int place = __builtin_popcount(question->open_axes & ((1U << question->axis) - 1));
    const bool keeps = keeps_its_open_sizes(operation->code);
    double size = NAN;
    for (size_t i = 0; i < operation->node->input_count; i++) {
        const size_t input = operation->node->inputs[i];
        const unsigned open = input == NO_INDEX ? 0 : operation->notes[input].open_axes;
        int seen = 0;
        for (size_t axis = 0; open >> axis > 0; axis++) {
            if (!(open >> axis & 1)) {
                continue;
            }
            const double own = size_at(question, i, axis);
            if (isnan(own) || (!keeps && own != 1)) {
                return NAN;
            }
            size = seen++ == place && __builtin_popcount(open) == count ? fmax(size, own) : size;
        }
    }
    return size;
}

static double true_size(const Question *question) {
    const size_t axis = question->axis;
    switch (question->operation->code) {
    case TFLITE_RESHAPE:
        return reshaped(question);
    case TFLITE_FULLY_CONNECTED:
        return fully_connected(question);
    case TFLITE_BATCH_MATMUL:
        return multiplied(question);
    case TFLITE_CONV:
    case TFLITE_DEPTHWISE_CONV:
    case TFLITE_AVERAGE_POOL:
    case TFLITE_MAX_POOL:
        return slid(question);
    case TFLITE_CONCATENATION:
        return joined(question);
    case TFLITE_SPACE_TO_BATCH:
    case TFLITE_BATCH_TO_SPACE:
        return moved_to_or_from_batch(question);
    case TFLITE_PAD:
    case TFLITE_PAD_V2:
    case TFLITE_MIRROR_PAD:
        return size_at(question, 0, axis) + margins(question, 1, axis);
    case TFLITE_TILE:
        return size_at(question, 0, axis) * number_at(question, 1, axis);
    case TFLITE_TRANSPOSE:
        return size_at(question, 0, size_from(number_at(question, 1, axis)));
    case TFLITE_RESIZE_BILINEAR:
    case TFLITE_RESIZE_NEAREST:
        return axis == 1 || axis == 2 ? number_at(question, 1, axis - 1)
                                      : size_at(question, 0, axis);
    case TFLITE_TRANSPOSE_CONV:
        return axis == 0 ? size_at(question, 2, 0) : number_at(question, 0, axis);
    case TFLITE_FILL:
        return number_at(question, 0, axis);
    case TFLITE_BROADCAST_TO:
        return number_at(question, 1, axis);
    case TFLITE_WHERE:
        return NAN;
    default:
        return carried(question);
    }
}

static void settle(const Operation *operation, Tensor *output, unsigned open_axes) {
    Dims dims = output->dims;
    bool is_known = true;
    for (size_t axis = 0; axis < dims.rank; axis++) {
        if (open_axes >> axis & 1) {
            const double size = true_size(&(Question){operation, &output->dims, open_axes, axis});
            dims.at[axis] = size_from(size);
            is_known &= size >= 1 && size == floor(size);
        }
    }
    output->has_dims = is_known && dims_are_possible(&dims);
    output->dims = output->has_dims ? dims : output->dims;
}

void settle_outputs(const Operation *operation) {
    for (size_t i = 0; i < operation->node->output_count; i++) {
        const size_t index = operation->node->outputs[i];
        Tensor *output = index == NO_INDEX ? NULL : &operation->network->tensors[index];
        if (!output || output->is_weight || output->is_input || output->producer != NO_INDEX) {
            continue;
        }
        TensorNotes *notes = &operation->notes[index];
        if (notes->open_axes && i > 0 && operation->node->input_count > MOST_INPUTS_READ) {
            output->has_dims = false;
        } else if (notes->open_axes) {
            settle(operation, output, notes->open_axes);
        }
        if (output->has_dims) {
            notes->numbers = numbers_computed(operation, dims_elements(&output->dims));
        }
    }
}
