// How a filter or a pool slides over an image, in any file format.
#ifndef NETWORK_WINDOW_H
#define NETWORK_WINDOW_H

#include "core/shape.h"
#include "network/tensor.h"

// Along one axis.
typedef struct {
    size_t taps, stride, dilation, before, after;
    size_t positions;
} SlidingWindow;

static inline size_t window_reach(const SlidingWindow *window) {
    return (window->taps - 1) * window->dilation + 1;
}

// Pads so that every stride of the image has a position. An odd pixel goes before or after it.
static inline void window_pad_same(SlidingWindow *window, size_t size, bool more_before) {
    const size_t needed = round_up(size, window->stride) - window->stride + window_reach(window);
    const size_t padding = size > 0 && needed > size ? needed - size : 0;
    window->before = (padding + more_before) / 2;
    window->after = padding - window->before;
}

static inline size_t window_positions(const SlidingWindow *window, size_t size) {
    const size_t padded = window->before + size + window->after;
    return padded < window_reach(window) ? 0 : (padded - window_reach(window)) / window->stride + 1;
}

// `image` has its channels last.
static inline Shape window_conv(const Dims *image, size_t filters, size_t groups,
                                const SlidingWindow *down, const SlidingWindow *across) {
    return (Shape){WORKLOAD_CONV, .conv = {.n = image->at[0],
                                           .h = image->at[1],
                                           .w = image->at[2],
                                           .c = image->at[3],
                                           .k = filters,
                                           .r = down->taps,
                                           .s = across->taps,
                                           .stride_h = down->stride,
                                           .stride_w = across->stride,
                                           .pad_top = down->before,
                                           .pad_left = across->before,
                                           .pad_bottom = down->after,
                                           .pad_right = across->after,
                                           .dilation_h = down->dilation,
                                           .dilation_w = across->dilation,
                                           .groups = groups}};
}

#endif
