// Direct convolution. Each box of output pixels is cut where the padding starts to matter, so that
// the kernels meet no edge and spend nothing on zeros.
#include "backends/cpu/builtin/builtin.h"
#include "backends/cpu/builtin/conv_plan.h"
#include "backends/cpu/cpu.h"

#include <stdint.h>
#include <string.h>

enum {
    WORKSPACE_SCRATCH,
    WORKSPACE_FILTER,
    WORKSPACE_ZEROS
};

// A thread's items mostly share their box or their block, which is then widened once for them all.
typedef struct {
    size_t box, block;
    _Alignas(CACHE_LINE) float floats[]; // of the image, and then of the filter
} Scratch;

static size_t scratch_bytes(const ConvPlan *plan) {
    return plan->widens
               ? sizeof(Scratch) + (plan->image_floats + plan->filter_floats) * sizeof(float)
               : 0;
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
    return thread_pool_start(plan->machine->pool, plan->threads, error);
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
            const size_t step =
                filter_step(min_size(plan->height, plan->filters - top), plan->kernels->lanes);
            char *to = prepared + (group * plan->group_elements + top * plan->terms + row) * bytes;
            for (size_t term = 0; term < plan->terms; term++, from += bytes) {
                memcpy(to + term * step * bytes, from, bytes);
            }
        }
    }
    return true;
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
        view.steps[i] = plan->axes[i].step;
    }
    return view;
}

static Scratch *scratch_of(const Job *job, size_t thread) {
    const size_t offset = thread * scratch_bytes(job->state);
    return cpu_pointer(address_plus(job->workspaces[WORKSPACE_SCRATCH], offset));
}

static View widen_box(const Job *job, size_t index, const Span box[AXIS_COUNT], Scratch *scratch) {
    const ConvPlan *plan = job->state;
    const View image = whole_image(job);
    View view = {.data = scratch->floats, .format = FORMAT_FP32};
    Span seen[AXIS_COUNT];
    size_t corner = 0;
    for (size_t i = 0; i < AXIS_COUNT; i++) {
        seen[i] = conv_seen_by(&plan->axes[i], box[i]);
        view.origin[i] = seen[i].first;
        view.steps[i] = i == 0 ? plan->image_channels : view.steps[i - 1] * seen[i - 1].count;
        corner += seen[i].first * image.steps[i];
    }
    const bool adjoin = image.steps[AXIS_X] == plan->image_channels;
    const size_t lines = adjoin ? 1 : seen[AXIS_X].count;
    const size_t length = adjoin ? view.steps[AXIS_Y] : plan->image_channels;
    for (size_t n = 0; n < seen[AXIS_N].count && scratch->box != index; n++) {
        for (size_t y = 0; y < seen[AXIS_Y].count; y++) {
            const size_t from = corner + n * image.steps[AXIS_N] + y * image.steps[AXIS_Y];
            const Lines row = {element_at(image.data, image.format, from), image.format,
                               image.steps[AXIS_X]};
            plan->kernels->widen(row, lines, length,
                                 scratch->floats + n * view.steps[AXIS_N] + y * view.steps[AXIS_Y],
                                 length);
        }
    }
    scratch->box = index;
    return view;
}

// Some slices of the prepared filter, or a widened copy of them.
typedef struct {
    Span slices;
    const void *data; // at the first
    Format format;
} Block;

static size_t start_of_slice(const ConvPlan *plan, size_t slice) {
    const size_t in_group = plan->slices / plan->groups;
    return slice / in_group * plan->group_elements +
           slice % in_group * plan->slice * (plan->depthwise ? 1 : plan->terms);
}

static Block block_of(const Job *job, size_t index, size_t thread) {
    const ConvPlan *plan = job->state;
    const size_t first = index * plan->slices / plan->blocks;
    const size_t end = (index + 1) * plan->slices / plan->blocks;
    const Block block = {{first, end - first},
                         element_at(cpu_pointer(job->workspaces[WORKSPACE_FILTER]), plan->format,
                                    start_of_slice(plan, first)),
                         plan->format};
    if (!plan->widens_filter) {
        return block;
    }
    Scratch *scratch = scratch_of(job, thread);
    float *widened = scratch->floats + plan->image_floats;
    if (scratch->block != index) {
        const size_t length = start_of_slice(plan, end) - start_of_slice(plan, first) + MOST_LANES;
        plan->kernels->widen((Lines){block.data, block.format, 0}, 1, length, widened, 0);
        scratch->block = index;
    }
    return (Block){block.slices, widened, FORMAT_FP32};
}

// At the first channel and filter, for a box in which the padding is the same throughout.
static Patches patches_of(const Job *job, const View *view, const Stretch stretches[AXIS_COUNT]) {
    const ConvPlan *plan = job->state;
    Patches patches = {.channels = plan->channels,
                       .format = plan->format,
                       .sums = plan->sums,
                       .height = plan->height};
    if (job->workspace_bytes[WORKSPACE_ZEROS] > 0) {
        patches.zeros = cpu_pointer(job->workspaces[WORKSPACE_ZEROS]);
    }
    const bool sees = stretches[AXIS_X].taps.count > 0 && stretches[AXIS_Y].taps.count > 0;
    patches.far = plan->far && sees && plan->blocks == 1 && plan->groups == 1;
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
            (conv_position(axis, stretch.outputs.first, stretch.taps.first) - view->origin[i]) *
            step;
        out += stretch.outputs.first * out_step;
        out_step *= axis->outputs;
    }
    patches.image = element_at(view->data, view->format, image);
    patches.out = place_at(cpu_pointer(job->outputs[0]), plan->format, out);
    return patches;
}

static void apply_block(const ConvPlan *plan, Patches patches, Format image_format, Block block) {
    const CpuKernels *kernels = plan->kernels;
    const void *const image = patches.image;
    void *const out = patches.out;
    const size_t in_group = plan->slices / plan->groups;
    const size_t origin = start_of_slice(plan, block.slices.first);
    patches.filter_format = block.format;
    for (size_t slice = block.slices.first, end = 0; slice < span_end(block.slices); slice = end) {
        const size_t group = slice / in_group;
        const size_t first = slice % in_group * plan->slice;
        end = min_size((group + 1) * in_group, span_end(block.slices));
        patches.filters = min_size((end - slice) * plan->slice, plan->filters - first);
        patches.filter = element_at(block.data, block.format, start_of_slice(plan, slice) - origin);
        patches.image =
            element_at(image, image_format, plan->depthwise ? first : group * plan->channels);
        patches.out = place_at(out, plan->format, group * plan->filters + first);
        (plan->depthwise ? kernels->depthwise : kernels->convolve)(&patches);
    }
}

static void run_item(const void *context, size_t item, size_t thread) {
    const Job *job = context;
    const ConvPlan *plan = job->state;
    const Block block = block_of(job, item % plan->blocks, thread);
    Span box[AXIS_COUNT];
    for (size_t i = 0, rest = item / plan->blocks; i < AXIS_COUNT; rest /= plan->axes[i++].boxes) {
        const ConvAxis *axis = &plan->axes[i];
        box[i] = part_of(axis->outputs, rest % axis->boxes * axis->box, axis->box);
    }
    const View view = plan->widens
                          ? widen_box(job, item / plan->blocks, box, scratch_of(job, thread))
                          : whole_image(job);
    Stretch stretches[AXIS_COUNT] = {[AXIS_N] = {box[AXIS_N], {0, 1}}};
    for (size_t y = box[AXIS_Y].first; y < span_end(box[AXIS_Y]);
         y = span_end(stretches[AXIS_Y].outputs)) {
        stretches[AXIS_Y] = conv_stretch(&plan->axes[AXIS_Y], y, span_end(box[AXIS_Y]));
        for (size_t x = box[AXIS_X].first; x < span_end(box[AXIS_X]);
             x = span_end(stretches[AXIS_X].outputs)) {
            stretches[AXIS_X] = conv_stretch(&plan->axes[AXIS_X], x, span_end(box[AXIS_X]));
            apply_block(plan, patches_of(job, &view, stretches), view.format, block);
        }
    }
}

static bool run_conv(Job *job, Error *error) {
    (void)error;
    const ConvPlan *plan = job->state;
    for (size_t thread = 0; thread < plan->threads && plan->widens; thread++) {
        Scratch *scratch = scratch_of(job, thread);
        scratch->box = scratch->block = SIZE_MAX;
    }
    thread_pool_run(plan->machine->pool, plan->threads, conv_boxes(plan) * plan->blocks, run_item,
                    job);
    return true;
}

const Routine cpu_conv = {
    .plan = plan_conv, .prepare = prepare_conv, .run = run_conv, .release = builtin_release};
