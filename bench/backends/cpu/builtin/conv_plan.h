// A convolution cut into items of work, each a box of output pixels and a block of filters.
#ifndef BACKENDS_CPU_BUILTIN_CONV_PLAN_H
#define BACKENDS_CPU_BUILTIN_CONV_PLAN_H

#include "backends/cpu/builtin/conv_axis.h"
#include "backends/cpu/machine.h"
#include "kernels/cpu/convolution.h"

typedef struct {
    const Machine *machine;
    const CpuKernels *kernels; // for these sums
    Format format, sums;
    ConvAxis axes[AXIS_COUNT];
    size_t image_channels, all_filters; // c and k
    size_t channels, terms;             // that one filter sees
    bool depthwise;                     // groups share vectors, and count as one below
    bool far;                           // the image and the output outgrow the caches
    // Into the thread's scratch memory: a box's part of the image, and a block of filters.
    bool widens, widens_filter;

    // The prepared filter is [group][tile][term][filter of the tile], in the storage format.
    size_t groups, filters, height, group_elements;

    // The blocks share out the slices of `slice` filters that the groups are cut into.
    size_t slice, slices, blocks;
    size_t threads;
    size_t image_floats, filter_floats; // of each thread's scratch memory
} ConvPlan;

ConvPlan conv_plan(const Machine *machine, const ConvShape *conv, Precision precision);

size_t conv_boxes(const ConvPlan *plan);
void conv_describe(const ConvPlan *plan, char *text, size_t size);

#endif
