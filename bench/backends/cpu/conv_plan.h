// A convolution cut into items of work, each a box of output pixels and a block of filters.
#ifndef BACKENDS_CPU_CONV_PLAN_H
#define BACKENDS_CPU_CONV_PLAN_H

#include "backends/cpu/machine.h"
#include "kernels/cpu/convolution.h"

// How outputs, taps and the image lie along one axis. The batch is an axis with a single tap.
typedef struct {
    size_t outputs, length, taps, stride, dilation, pad;
    size_t box, boxes; // outputs in a box, and boxes along the axis
} ConvAxis;

typedef struct {
    const Machine *machine;
    Format format, sums;
    ConvAxis axes[AXIS_COUNT];
    size_t image_channels, all_filters; // c and k
    size_t channels, terms;             // that one filter sees
    bool depthwise;                     // groups share vectors, and count as one below
    bool widens;                        // each box's part of the image, into the thread's scratch

    // The prepared filter is [group][tile][term][filter of the tile], in the storage format.
    size_t groups, filters, height, group_elements;

    // The blocks share out the slices of `slice` filters that the groups are cut into.
    size_t slice, slices, blocks;
    size_t threads;
    size_t scratch_floats; // for each thread
} ConvPlan;

ConvPlan conv_plan(const Machine *machine, const ConvShape *conv, Precision precision);

size_t conv_boxes(const ConvPlan *plan);
void conv_describe(const ConvPlan *plan, char *text, size_t size);

#endif
