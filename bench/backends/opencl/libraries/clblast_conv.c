// Convgemm wants its channels first. The workspaces hold the three tensors in that layout.
#include "backends/opencl/libraries/clblast.h"
#include "backends/opencl/opencl.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    IMAGE,
    FILTER,
    RESULT
};

// Convgemm pads both sides alike. That serves wherever it gives an output of the same size.
static bool has_even_padding(const ConvShape *conv) {
    Shape even = {.workload = WORKLOAD_CONV, .conv = *conv};
    even.conv.pad_bottom = conv->pad_top;
    even.conv.pad_right = conv->pad_left;
    Error ignored;
    return shape_validate(&even, &ignored) && conv_out_h(&even.conv) == conv_out_h(conv) &&
           conv_out_w(&even.conv) == conv_out_w(conv);
}

static bool plan_conv(Job *job, Error *error) {
    const ConvShape *conv = &job->shape.conv;
    if (!clblast_check_job(job, error)) {
        return false;
    }
    if (conv->groups > 1) {
        return fail_as(error, STATUS_UNSUPPORTED, "CLBlast's convolution has no groups");
    }
    if (!has_even_padding(conv)) {
        return fail_as(error, STATUS_UNSUPPORTED, "CLBlast's convolution pads both sides alike");
    }
    const OperandSizes sizes = shape_operands(&job->shape);
    const size_t bytes = precision_bytes(job->precision);
    job->workspace_bytes[IMAGE] = sizes.inputs[0] * bytes;
    job->workspace_bytes[FILTER] = sizes.inputs[1] * bytes;
    job->workspace_bytes[RESULT] = sizes.outputs[0] * bytes;
    text_copy(job->algorithm, sizeof job->algorithm, "Convgemm");
    return true;
}

static void transpose(const char *from, char *to, size_t rows, size_t columns, size_t bytes) {
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            memcpy(to + (column * rows + row) * bytes, from + (row * columns + column) * bytes,
                   bytes);
        }
    }
}

// Turns from[count][rows][columns] into to[count][columns][rows]. It goes by way of the host, one
// matrix at a time: this is not timed, and a kernel for it would take longer to compile.
static bool transpose_each(const Job *job, Address from, Address to, size_t count, size_t rows,
                           size_t columns, Error *error) {
    Device *device = job->device;
    const size_t element_bytes = precision_bytes(job->precision);
    const size_t bytes = rows * columns * element_bytes;
    char *before = allocate(2, bytes, error);
    bool ok = before != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        char *after = before + bytes;
        ok = device->backend->read(device, before, address_plus(from, i * bytes), bytes, error);
        transpose(before, after, rows, columns, element_bytes);
        ok = ok && device->backend->write(device, address_plus(to, i * bytes), after, bytes, error);
    }
    free(before);
    return ok;
}

static bool prepare_conv(Job *job, Error *error) {
    const ConvShape *conv = &job->shape.conv;
    return transpose_each(job, job->inputs[0], job->workspaces[IMAGE], conv->n, conv->h * conv->w,
                          conv->c, error) &&
           transpose_each(job, job->inputs[1], job->workspaces[FILTER], conv->k, conv->r * conv->s,
                          conv->c, error);
}

static bool run_conv(Job *job, Error *error) {
    const Clblast *blast = job->library;
    const ConvShape *conv = &job->shape.conv;
    const Address *at = job->workspaces;
    const size_t bytes = precision_bytes(job->precision);
    cl_command_queue queue = opencl_queue(job->device);
    cl_event event = NULL;
    const int code = (job->precision == PRECISION_FP32 ? blast->CLBlastSconvgemm
                                                       : blast->CLBlastHconvgemm)(
        CLBLAST_CROSS_CORRELATION, conv->c, conv->h, conv->w, conv->r, conv->s, conv->pad_top,
        conv->pad_left, conv->stride_h, conv->stride_w, conv->dilation_h, conv->dilation_w, conv->k,
        conv->n, at[IMAGE].buffer, at[IMAGE].offset / bytes, at[FILTER].buffer,
        at[FILTER].offset / bytes, at[RESULT].buffer, at[RESULT].offset / bytes, &queue, &event);
    return clblast_watch(job, code, event, error);
}

static bool collect_conv(Job *job, Error *error) {
    const ConvShape *conv = &job->shape.conv;
    return transpose_each(job, job->workspaces[RESULT], job->outputs[0], conv->n, conv->k,
                          conv_out_h(conv) * conv_out_w(conv), error);
}

const Routine clblast_conv_routine = {
    .plan = plan_conv, .prepare = prepare_conv, .run = run_conv, .collect = collect_conv};
