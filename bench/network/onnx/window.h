// How a filter or a pool slides over an image.
#ifndef NETWORK_ONNX_WINDOW_H
#define NETWORK_ONNX_WINDOW_H

#include "network/onnx/step.h"

// Along one axis. `auto_pad` has been turned into padding.
typedef struct {
    size_t taps, stride, dilation, before, after;
    size_t positions;
} Window;

// For axis 2 + `index` of an image whose first axes are the batch and the channels.
bool window_along(OnnxStep *step, const Dims *image, size_t index, int64_t taps, Window *window);

#endif
