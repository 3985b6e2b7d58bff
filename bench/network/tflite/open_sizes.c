// Where the batch is open, the converter stores 1 for every size that follows from it, even for a
// multiple of it, as after a reshape or in a dilated convolution. This finds the true ones.
#include "network/tflite/reader.h"

#include <math.h>

enum {
    MOST_INPUTS_READ = 64 // for each further output, or a small file could ask for endless work
};

// One open axis of an output. A rule returns its size, or NaN.
typedef struct {
    const TfliteOp *op;
    const Dims *stored;
    unsigned open_axes;
    size_t axis;
} OpenAxis;

static double size_at(const OpenAxis *at, size_t input, size_t axis) {
    const Dims *dims = tflite_dims(at->op, input);
    return dims && axis < dims->rank ? (double)dims->at[axis] : NAN;
}

static double number_at(const OpenAxis *at, size_t input, size_t index) {
    const SizeList *numbers = tflite_numbers(at->op, input);
    return index < numbers->count ? numbers->at[index] : NAN;
}

static double elements_of(const OpenAxis *at, size_t input) {
    const Dims *dims = tflite_dims(at->op, input);
    return dims ? (double)dims_elements(dims) : NAN;
}

// What is left of the elements for this axis, where the input `shape` may state the others.
static double share_of(const OpenAxis *at, double elements, size_t shape) {
    size_t unstated = 0;
    for (size_t i = 0; i < at->stored->rank; i++) {
        const double size =
            at->open_axes >> i & 1 ? number_at(at, shape, i) : (double)at->stored->at[i];
        unstated += !(size > 0);
        elements /= size > 0 ? size : 1;
    }
    return unstated == 1 || elements == 1 ? elements : NAN;
}

static double reshaped(const OpenAxis *at) {
    const double stated = number_at(at, 1, at->axis);
    return stated > 0 ? stated : share_of(at, elements_of(at, 0), 1);
}

static double fully_connected(const OpenAxis *at) {
    const double rows = elements_of(at, 0) / size_at(at, 1, 1);
    return at->stored->rank > 2 ? size_at(at, 0, at->axis)
                                : share_of(at, rows * size_at(at, 1, 0), NO_INDEX);
}

static double multiplied(const OpenAxis *at) {
    const Dims *left = tflite_dims(at->op, 0);
    const Dims *right = tflite_dims(at->op, 1);
    const size_t from_end = at->stored->rank - at->axis;
    if (!left || !right) {
        return NAN;
    }
    if (from_end > 2) {
        return fmax(size_at(at, 0, left->rank - from_end), size_at(at, 1, right->rank - from_end));
    }
    const size_t field = from_end == 1 ? MATMUL_TRANSPOSE_RIGHT : MATMUL_TRANSPOSE_LEFT;
    const bool transposed = flat_number(at->op->options, field, 1, 0) != 0;
    return from_end == 1 ? size_at(at, 1, right->rank - 1 - transposed)
                         : size_at(at, 0, left->rank - 2 + transposed);
}

static double positions_of(const OpenAxis *at) {
    const double size = size_at(at, 0, at->axis);
    if ((at->axis != 1 && at->axis != 2) || isnan(size)) {
        return at->axis == 0 ? size : NAN;
    }
    const size_t taps = size_from(size_at(at, 1, at->axis));
    return (double)tflite_window(at->op, at->axis, (size_t)size, taps).positions;
}

static double joined(const OpenAxis *at) {
    const int64_t along = flat_number(at->op->options, CONCATENATION_AXIS, FLAT_WORD, 0);
    const bool adds = axis_index(along, at->stored->rank) == at->axis;
    double size = 0;
    for (size_t i = 0; i < (adds ? at->op->node->input_count : 1); i++) {
        size += size_at(at, i, at->axis);
    }
    return size;
}

static double margins(const OpenAxis *at, size_t input, size_t pair) {
    return number_at(at, input, 2 * pair) + number_at(at, input, 2 * pair + 1);
}

static double moved_to_or_from_batch(const OpenAxis *at) {
    const SizeList *blocks = tflite_numbers(at->op, 1);
    const bool to_batch = at->op->code == TFLITE_SPACE_TO_BATCH;
    const size_t axis = at->axis;
    double size = blocks->count > 0 ? size_at(at, 0, axis) : NAN;
    for (size_t i = 0; axis == 0 && i < blocks->count; i++) {
        size = to_batch ? size * blocks->at[i] : size / blocks->at[i];
    }
    if (axis == 0 || axis > blocks->count) {
        return size;
    }
    return to_batch ? (size + margins(at, 2, axis - 1)) / blocks->at[axis - 1]
                    : size * blocks->at[axis - 1] - margins(at, 2, axis - 1);
}

// By their numbers in the schema, the operators that work element by element, normalise, reduce,
// or add or drop an axis of a fixed size.
static const uint8_t keep_open_sizes[] = {
    0,  6,  8,  11, 13, 14, 18, 19, 20, 21,  25,  28,  40,  41,  42,  43,  47, 50,
    53, 54, 55, 56, 57, 58, 59, 61, 62, 63,  64,  66,  70,  71,  72,  73,  74, 75,
    76, 78, 82, 83, 88, 89, 92, 98, 99, 101, 106, 108, 111, 114, 117, 123, 150};

// Takes it, in order, from the inputs that have as many open axes. Other operators, such as
// slices, may shorten an axis, which tells its size only where that was 1.
static double carried(const OpenAxis *at) {
    const TfliteOp *op = at->op;
    const int count = __builtin_popcount(at->open_axes);
    const int place = __builtin_popcount(at->open_axes & ((1U << at->axis) - 1));
    const bool keeps = op->code == (uint8_t)op->code &&
                       memchr(keep_open_sizes, (int)op->code, sizeof keep_open_sizes);
    double size = NAN;
    for (size_t i = 0; i < op->node->input_count; i++) {
        const size_t input = op->node->inputs[i];
        const unsigned open = input == NO_INDEX ? 0 : op->notes[input].open_axes;
        int seen = 0;
        for (size_t axis = 0; open >> axis > 0; axis++) {
            if (!(open >> axis & 1)) {
                continue;
            }
            const double own = size_at(at, i, axis);
            if (isnan(own) || (!keeps && own != 1)) {
                return NAN;
            }
            size = seen++ == place && __builtin_popcount(open) == count ? fmax(size, own) : size;
        }
    }
    return size;
}

static double true_size(const OpenAxis *at) {
    const size_t axis = at->axis;
    switch (at->op->code) {
    case TFLITE_RESHAPE:
        return reshaped(at);
    case TFLITE_FULLY_CONNECTED:
        return fully_connected(at);
    case TFLITE_BATCH_MATMUL:
        return multiplied(at);
    case TFLITE_CONV:
    case TFLITE_DEPTHWISE_CONV:
    case TFLITE_AVERAGE_POOL:
    case TFLITE_MAX_POOL:
        return positions_of(at);
    case TFLITE_CONCATENATION:
        return joined(at);
    case TFLITE_SPACE_TO_BATCH:
    case TFLITE_BATCH_TO_SPACE:
        return moved_to_or_from_batch(at);
    case TFLITE_PAD:
    case TFLITE_PAD_V2:
    case TFLITE_MIRROR_PAD:
        return size_at(at, 0, axis) + margins(at, 1, axis);
    case TFLITE_TILE:
        return size_at(at, 0, axis) * number_at(at, 1, axis);
    case TFLITE_TRANSPOSE:
        return size_at(at, 0, size_from(number_at(at, 1, axis)));
    case TFLITE_RESIZE_BILINEAR:
    case TFLITE_RESIZE_NEAREST:
        return axis == 1 || axis == 2 ? number_at(at, 1, axis - 1) : size_at(at, 0, axis);
    case TFLITE_TRANSPOSE_CONV:
        return axis == 0 ? size_at(at, 2, 0) : number_at(at, 0, axis);
    case TFLITE_FILL:
        return number_at(at, 0, axis);
    case TFLITE_BROADCAST_TO:
        return number_at(at, 1, axis);
    case TFLITE_WHERE:
        return NAN;
    default:
        return carried(at);
    }
}

static void size_output(const TfliteOp *op, Tensor *output, unsigned open_axes) {
    Dims dims = output->dims;
    bool is_known = true;
    for (size_t axis = 0; axis < dims.rank; axis++) {
        if (open_axes >> axis & 1) {
            const double size = true_size(&(OpenAxis){op, &output->dims, open_axes, axis});
            dims.at[axis] = size_from(size);
            is_known &= size >= 1 && size == floor(size);
        }
    }
    output->has_dims = is_known && dims_are_possible(&dims);
    output->dims = output->has_dims ? dims : output->dims;
}

void tflite_size_outputs(const TfliteOp *op) {
    for (size_t i = 0; i < op->node->output_count; i++) {
        const size_t index = op->node->outputs[i];
        Tensor *output = index == NO_INDEX ? NULL : &op->network->tensors[index];
        if (!output || output->is_weight || output->is_input || output->producer != NO_INDEX) {
            continue;
        }
        TfliteTensor *notes = &op->notes[index];
        if (notes->open_axes && i > 0 && op->node->input_count > MOST_INPUTS_READ) {
            output->has_dims = false;
        } else if (notes->open_axes) {
            size_output(op, output, notes->open_axes);
        }
        if (output->has_dims) {
            notes->numbers = size_list_computed(op, dims_elements(&output->dims));
        }
    }
}
