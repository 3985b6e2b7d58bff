// What the convolution kernels are given. Steps are in elements.
#ifndef KERNELS_CPU_CONVOLUTION_H
#define KERNELS_CPU_CONVOLUTION_H

#include "kernels/cpu/kernels.h"

typedef enum {
    AXIS_X,
    AXIS_Y,
    AXIS_N,
    AXIS_COUNT
} Axis;

// The taps along one axis of the filter.
typedef struct {
    size_t count;
    Span inside;       // those that fall on the image, not on its padding
    size_t image_step; // from one to the next
} Taps;

// A box of output pixels that all have the same taps inside the image, and some filters for them.
struct Patches {
    size_t counts[AXIS_COUNT], image_steps[AXIS_COUNT], out_steps[AXIS_COUNT];
    Taps taps[AXIS_N];
    size_t channels; // of a group
    Format format, sums;

    const void *image; // at the first pixel's first tap inside, and the first filter's group
    void *out;         // at the first pixel and the first filter

    // Tiles of `height` filters, each [term][filter], with a vector to spare after the last.
    const void *filter;
    Format filter_format; // `format`, or fp32 where it has been widened
    size_t filters, height;

    bool far; // the image and the output come from beyond the caches, and are worth fetching ahead

    const void *zeros; // a tap's worth, for half sums: adding zeros turns their -0 into +0
};

// The step between a tile's terms. Padding a few filters to a vector would multiply their size.
static inline size_t filter_step(size_t filters, size_t lanes) {
    return filters < lanes ? filters : round_up(filters, lanes);
}

#endif
