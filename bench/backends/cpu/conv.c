// Direct convolution. Each box of output pixels is cut where the padding starts to matter, so that
// the kernels meet no edge and spend nothing on zeros.
#include "backends/cpu/builtin.h"
#include "backends/cpu/conv_plan.h"
#include "backends/cpu/cpu.h"

#include <stdint.h>
#include <string.h>

enum {
    WORKSPACE_SCRATCH, // for each thread: a cache line with the box that it holds, and then that
    WORKSPACE_FILTER,
    WORKSPACE_ZEROS
};

static size_t scratch_bytes(const ConvPlan *plan) {
    return plan->widens ? CACHE_LINE + plan->scratch_floats * sizeof(float) : 0;
}

static bool plan_conv(Job *job, Error *error) {
    ConvPlan *plan = job->state = allocate(1, sizeof *plan, error);
    if (!plan) {
        return false;
    }
    *plan = conv_plan(job->device->state, &job->shape.conv, job->precision);
    job->workspace_bytes[WORKSPACE_SCRATCH] = plan->threads * scratch_bytes(plan);
    job->workspace_bytes[WORKSPACE_FILTER] =
        (plan->groups * plan->group_elements + MOST_LANES) * format_bytes(plan->format);
    if (plan->sums == FORMAT_FP16 && !plan->depthwise) {
        job->workspace_bytes[WORKSPACE_ZEROS] = plan->channels * sizeof(float);
    }
    conv_describe(plan, job->algorithm, sizeof job->algorithm);
    return pool_start(plan->machine->pool, plan->threads, error);
}

static void clear_workspace(const Job *job, size_t workspace) {
    if (job->workspace_bytes[workspace] > 0) {
        memset(cpu_pointer(job->workspaces[workspace]), 0, job->workspace_bytes[workspace]);
    }
}

static bool prepare_conv(Job *job, Error *error) {
    (void)error;
    const ConvPlan *plan = job->state;
    const size_t bytes = format_bytes(plan->format);
    const char *from = cpu_pointer(job->inputs[1]);
    char *prepared = cpu_pointer(job->workspaces[WORKSPACE_FILTER]);
    clear_workspace(job, WORKSPACE_FILTER);
    clear_workspace(job, WORKSPACE_ZEROS);
    for (size_t group = 0; group < plan->groups; group++) {
        for (size_t filter = 0; filter < plan->filters; filter++) {
            const size_t row = filter % plan->height;
            const size_t top = filter - row;
            const size_t step = filter_step(min_size(plan->height, plan->filters - top),
                                            plan->machine->kernels->lanes);
            char *to = prepared + (group * plan->group_elements + top * plan->terms + row) * bytes;
            for (size_t term = 0; term < plan->terms; term++, from += bytes) {
                memcpy(to + term * step * bytes, from, bytes);
            }
        }
    }
    return true;
}

// Where an output's tap lies. Before the image that wraps round, so one comparison finds both pads.
static size_t position_of(const ConvAxis *axis, size_t output, size_t tap) {
    return output * axis->stride + tap * axis->dilation - axis->pad;
}

static Span taps_inside(const ConvAxis *axis, size_t output) {
    Span span = {0, axis->taps};
    while (span.count > 0 && position_of(axis, output, span.first) >= axis->length) {
        span.first++;
        span.count--;
    }
    while (span.count > 0 &&
           position_of(axis, output, span.first + span.count - 1) >= axis->length) {
        span.count--;
    }
    return span;
}

// Adjacent outputs with the same taps inside the image.
typedef struct {
    Span outputs, taps;
} Stretch;

static Stretch stretch_from(const ConvAxis *axis, size_t first, size_t end) {
    const Span taps = taps_inside(axis, first);
    size_t next = first + 1;
    if (taps.count == axis->taps) {
        const size_t room = axis->length - 1 - position_of(axis, first, axis->taps - 1);
        next += room / axis->stride;
    }
    for (; next < end; next++) {
        const Span others = taps_inside(axis, next);
        if (others.first != taps.first || others.count != taps.count) {
            break;
        }
    }
    return (Stretch){{first, min_size(next, end) - first}, taps};
}

static size_t end_of(Span span) {
    return span.first + span.count;
}

// The image, or a widened part of it.
typedef struct {
    const void *data;
    Format format;
    size_t origin[AXIS_COUNT], steps[AXIS_COUNT];
} View;

static View whole_image(const Job *job) {
    const ConvPlan *plan = job->state;
    View view = {.data = cpu_pointer(job->inputs[0]), .format = plan->format};
    for (size_t i = 0; i < AXIS_COUNT; i++) {
        view.steps[i] =
            i == 0 ? plan->image_channels : view.steps[i - 1] * plan->axes[i - 1].length;
    }
    return view;
}

static Span seen_by(const ConvAxis *axis, Span outputs) {
    const size_t first = max_size(outputs.first * axis->stride, axis->pad) - axis->pad;
    const size_t beyond =
        (end_of(outputs) - 1) * axis->stride + (axis->taps - 1) * axis->dilation + 1;
    const size_t end = min_size(max_size(beyond, axis->pad) - axis->pad, axis->length);
    return first < end ? (Span){first, end - first} : (Span){0, 0};
}

static size_t *held_box(const Job *job, size_t thread) {
    const size_t offset = thread * scratch_bytes(job->state);
    return cpu_pointer(address_plus(job->workspaces[WORKSPACE_SCRATCH], offset));
}

// A thread's items mostly share their box, so it is widened once for them all.
static View widen_box(const Job *job, size_t index, const Span box[AXIS_COUNT], size_t thread) {
    const ConvPlan *plan = job->state;
    const View image = whole_image(job);
    size_t *held = held_box(job, thread);
    float *to = (float *)(held + CACHE_LINE / sizeof *held);
    View view = {.data = to, .format = FORMAT_FP32};
    Span seen[AXIS_COUNT];
    size_t corner = 0;
    for (size_t i = 0; i < AXIS_COUNT; i++) {
        seen[i] = seen_by(&plan->axes[i], box[i]);
        view.origin[i] = seen[i].first;
        view.steps[i] = i == 0 ? plan->image_channels : view.steps[i - 1] * seen[i - 1].count;
        corner += seen[i].first * image.steps[i];
    }
    for (size_t n = 0; n < seen[AXIS_N].count && *held != index; n++) {
        const Lines rows = {element_at(image.data, image.format, corner + n * image.steps[AXIS_N]),
                            image.format, image.steps[AXIS_Y]};
        plan->machine->kernels->widen(rows, seen[AXIS_Y].count, view.steps[AXIS_Y],
                                      to + n * view.steps[AXIS_N], view.steps[AXIS_Y]);
    }
    *held = index;
    return view;
}

// The first group's first filter, for a box in which the padding is the same throughout.
static Patches patches_of(const Job *job, const View *view, const Stretch stretches[AXIS_COUNT]) {
    const ConvPlan *plan = job->state;
    Patches patches = {.channels = plan->channels,
                       .format = plan->format,
                       .sums = plan->sums,
                       .filter = cpu_pointer(job->workspaces[WORKSPACE_FILTER]),
                       .height = plan->height};
    if (job->workspace_bytes[WORKSPACE_ZEROS] > 0) {
        patches.zeros = cpu_pointer(job->workspaces[WORKSPACE_ZEROS]);
    }
    const bool sees = stretches[AXIS_X].taps.count > 0 && stretches[AXIS_Y].taps.count > 0;
    size_t image = 0;
    size_t out = 0;
    size_t out_step = plan->all_filters;
    for (size_t i = 0; i < AXIS_COUNT; i++) {
        const ConvAxis *axis = &plan->axes[i];
        const Stretch stretch = stretches[i];
        const size_t step = sees ? view->steps[i] : 0;
        patches.counts[i] = stretch.outputs.count;
        patches.image_steps[i] = step * axis->stride;
        patches.out_steps[i] = out_step;
        if (i != AXIS_N) {
            patches.taps[i] = (Taps){axis->taps, stretch.taps, step * axis->dilation};
        }
        image +=
            (position_of(axis, stretch.outputs.first, stretch.taps.first) - view->origin[i]) * step;
        out += stretch.outputs.first * out_step;
        out_step *= axis->outputs;
    }
    patches.image = element_at(view->data, view->format, image);
    patches.out = place_at(cpu_pointer(job->outputs[0]), plan->format, out);
    return patches;
}

static void apply_block(const ConvPlan *plan, Patches patches, Format image_format, Span block) {
    const Patches start = patches;
    const size_t slices = divide_up(plan->filters, plan->slice); // in a group
    for (size_t group = block.first / slices; group * slices < end_of(block); group++) {
        const size_t first = (max_size(block.first, group * slices) - group * slices) * plan->slice;
        const size_t end = min_size((end_of(block) - group * slices) * plan->slice, plan->filters);
        const size_t weight =
            group * plan->group_elements + first * (plan->depthwise ? 1 : plan->terms);
        patches.filters = end - first;
        patches.filter = element_at(start.filter, plan->format, weight);
        patches.image =
            element_at(start.image, image_format, plan->depthwise ? first : group * plan->channels);
        patches.out = place_at(start.out, plan->format, group * plan->filters + first);
        (plan->depthwise ? plan->machine->kernels->depthwise
                         : plan->machine->kernels->convolve)(&patches);
    }
}

static Span part_of(size_t length, size_t size, size_t index) {
    return (Span){index * size, min_size(size, length - index * size)};
}

static void run_item(const void *context, size_t item, size_t thread) {
    const Job *job = context;
    const ConvPlan *plan = job->state;
    const size_t first = item % plan->blocks * plan->slices / plan->blocks;
    const Span block = {first, (item % plan->blocks + 1) * plan->slices / plan->blocks - first};
    Span box[AXIS_COUNT];
    for (size_t i = 0, rest = item / plan->blocks; i < AXIS_COUNT; rest /= plan->axes[i++].boxes) {
        box[i] = part_of(plan->axes[i].outputs, plan->axes[i].box, rest % plan->axes[i].boxes);
    }
    const View view =
        plan->widens ? widen_box(job, item / plan->blocks, box, thread) : whole_image(job);
    Stretch stretches[AXIS_COUNT] = {[AXIS_N] = {box[AXIS_N], {0, 1}}};
    for (size_t y = box[AXIS_Y].first; y < end_of(box[AXIS_Y]);
         y = end_of(stretches[AXIS_Y].outputs)) {
        stretches[AXIS_Y] = stretch_from(&plan->axes[AXIS_Y], y, end_of(box[AXIS_Y]));
        for (size_t x = box[AXIS_X].first; x < end_of(box[AXIS_X]);
             x = end_of(stretches[AXIS_X].outputs)) {
            stretches[AXIS_X] = stretch_from(&plan->axes[AXIS_X], x, end_of(box[AXIS_X]));
            apply_block(plan, patches_of(job, &view, stretches), view.format, block);
        }
    }
}

static bool run_conv(Job *job, Error *error) {
    (void)error;
    const ConvPlan *plan = job->state;
    for (size_t thread = 0; thread < plan->threads && plan->widens; thread++) {
        *held_box(job, thread) = SIZE_MAX;
    }
    pool_run(plan->machine->pool, plan->threads, conv_boxes(plan) * plan->blocks, run_item, job);
    return true;
}

const Routine cpu_conv = {
    .plan = plan_conv, .prepare = prepare_conv, .run = run_conv, .release = builtin_release};
