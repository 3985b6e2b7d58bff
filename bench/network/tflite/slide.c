#include "network/tflite/slide.h"

#include "network/sizes.h"
#include "network/tflite/codes.h"

enum {
    PADDING_SAME,
    PADDING_VALID
};

bool slide_check_padding(int64_t code, FlatTable options, Error *error) {
    const bool slides = code == TFLITE_CONV || code == TFLITE_DEPTHWISE_CONV ||
                        code == TFLITE_TRANSPOSE_CONV || code == TFLITE_AVERAGE_POOL ||
                        code == TFLITE_MAX_POOL || code == TFLITE_L2_POOL;
    const int64_t padding = slides ? flat_number(options, WINDOW_PADDING, 1, 0) : PADDING_SAME;
    return padding == PADDING_SAME || padding == PADDING_VALID ||
           fail(error, "an operator has padding %d, but TFLite has only SAME (0) and VALID (1)",
                (int)padding);
}

static size_t option_size(FlatTable options, size_t width_field, size_t axis, int64_t otherwise) {
    const int64_t value =
        flat_number(options, width_field + (axis == 1), sizeof(int32_t), otherwise);
    return value > 0 ? (size_t)value : 0;
}

Slide slide_along(int64_t code, FlatTable options, size_t axis, size_t size, size_t taps) {
    Slide slide = {.stride = option_size(options, WINDOW_STRIDE_W, axis, 0), .dilation = 1};
    if (code == TFLITE_CONV || code == TFLITE_DEPTHWISE_CONV) {
        const size_t field = code == TFLITE_CONV ? CONV_DILATION_W : DEPTHWISE_DILATION_W;
        slide.dilation = option_size(options, field, axis, 1);
    } else {
        taps = option_size(options, POOL_WIDTH, axis, 0);
    }
    const size_t reach = size_from(((double)taps - 1) * (double)slide.dilation + 1);
    if (!size || !taps || !slide.stride || !slide.dilation || reach == SIZE_MAX) {
        return slide;
    }
    if (flat_number(options, WINDOW_PADDING, 1, PADDING_SAME) != PADDING_SAME) {
        slide.positions = size < reach ? 0 : (size - reach) / slide.stride + 1;
        return slide;
    }
    slide.positions = divide_up(size, slide.stride);
    const size_t padding = max_size((slide.positions - 1) * slide.stride + reach, size) - size;
    slide.before = padding / 2;
    slide.after = padding - slide.before;
    return slide;
}
