// The geometry of a convolution, one axis at a time.
#ifndef BACKENDS_CPU_BUILTIN_CONV_AXIS_H
#define BACKENDS_CPU_BUILTIN_CONV_AXIS_H

#include "backends/cpu/machine.h"

// How outputs, taps and the image lie along one axis. The batch is an axis with a single tap.
typedef struct {
    size_t outputs, length, taps, stride, dilation, pad;
    size_t step;       // through the image
    size_t box, boxes; // outputs in a box, and boxes along the axis
} ConvAxis;

// Adjacent outputs with the same taps inside the image.
typedef struct {
    Span outputs, taps;
} Stretch;

// Where an output's tap lies. Before the image that wraps round, so one comparison finds both pads.
static inline size_t conv_position(const ConvAxis *axis, size_t output, size_t tap) {
    return output * axis->stride + tap * axis->dilation - axis->pad;
}

// The longest that starts at `first` and stops by `end`.
Stretch conv_stretch(const ConvAxis *axis, size_t first, size_t end);

// The part of the image that the outputs see, with what lies between their taps.
Span conv_seen_by(const ConvAxis *axis, Span outputs);

#endif
