// How a TFLite filter or pool slides along one axis of an image.
#ifndef NETWORK_TFLITE_SLIDE_H
#define NETWORK_TFLITE_SLIDE_H

#include "network/tflite/flatbuffer.h"
#include "support/error.h"

typedef struct {
    size_t stride, dilation, before, after;
    size_t positions; // 0 where the window does not fit, or its options are not positive
} Slide;

// `axis` is 1 for the height and 2 for the width. A pool has its `taps` among its options.
Slide slide_along(int64_t code, FlatTable options, size_t axis, size_t size, size_t taps);

// Refuses a padding that the schema does not have.
bool slide_check_padding(int64_t code, FlatTable options, Error *error);

#endif
