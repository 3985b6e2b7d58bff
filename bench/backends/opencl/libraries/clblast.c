#include "backends/opencl/libraries/clblast.h"

#include "backends/opencl/device.h"
#include "backends/opencl/libraries/clblast_api.h"
#include "core/half.h"
#include "support/text.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef struct {
    CLBLAST_FUNCTIONS(LIBRARY_POINTER)
} Clblast;

static Clblast clblast;

#define SYMBOL(result, name, parameters) {#name, offsetof(Clblast, name), false},
static const LibrarySymbol symbols[] = {CLBLAST_FUNCTIONS(SYMBOL)};

// CLBlast has no call that tells its version, but its file is named libclblast.so.1.5.3 or so.
static void name_version(void *handle, Library *library) {
    static const char stem[] = "libclblast.so.";
    Dl_info info;
    char path[PATH_MAX];
    const bool found =
        dladdr(dlsym(handle, symbols[0].name), &info) && realpath(info.dli_fname, path);
    const char *name = found ? strstr(strrchr(path, '/'), stem) : NULL;
    text_format(library->version, sizeof library->version, "CLBlast %s",
                name ? name + strlen(stem) : "of unknown version");
}

static const char *const files[] = {"libclblast.so.1", "libclblast.so", NULL};

static bool clblast_open(Device *device, Library *library, Error *error) {
    (void)device;
    // This keeps compilers' warnings off the terminal, and any -cl-fast-relaxed-math off the rows.
    // CLBlast joins it to its own options with no space between.
    if (setenv("CLBLAST_BUILD_OPTIONS", " -w ", 1) != 0) {
        return fail_as(error, STATUS_OUT_OF_MEMORY, "cannot set CLBLAST_BUILD_OPTIONS");
    }
    void *handle = NULL;
    if (!library_open(files, &handle, error) ||
        !library_bind(handle, symbols, COUNT_OF(symbols), &clblast, error)) {
        return false;
    }
    name_version(handle, library);
    return true;
}

// Its cached programs would otherwise be released at exit, when the driver may be gone.
static void clblast_close(Library *library) {
    (void)library;
    (void)clblast.CLBlastClearCache();
}

static unsigned operation(bool transposed) {
    return transposed ? CLBLAST_TRANSPOSED : CLBLAST_AS_IS;
}

#define PRODUCT(g)                                                                                 \
    CLBLAST_COLUMN_MAJOR, operation((g)->transpose_a), operation((g)->transpose_b), (g)->m,        \
        (g)->n, (g)->k
#define SINGLE(matrix) (matrix).start.buffer, 0, (matrix).column_stride
#define BATCH(matrix) SINGLE(matrix), (matrix).batch_stride

static int gemm_fp32(const Gemm *g, cl_mem temporary, cl_command_queue *queue, cl_event *event) {
    return g->batch == 1
               ? clblast.CLBlastSgemmWithTempBuffer(PRODUCT(g), 1, SINGLE(g->a), SINGLE(g->b), 0,
                                                    SINGLE(g->c), queue, event, temporary)
               : clblast.CLBlastSgemmStridedBatched(PRODUCT(g), 1, BATCH(g->a), BATCH(g->b), 0,
                                                    BATCH(g->c), g->batch, queue, event);
}

static int gemm_fp16(const Gemm *g, cl_mem temporary, cl_command_queue *queue, cl_event *event) {
    const Half one = half_from_float(1);
    return g->batch == 1
               ? clblast.CLBlastHgemmWithTempBuffer(PRODUCT(g), one, SINGLE(g->a), SINGLE(g->b), 0,
                                                    SINGLE(g->c), queue, event, temporary)
               : clblast.CLBlastHgemmStridedBatched(PRODUCT(g), one, BATCH(g->a), BATCH(g->b), 0,
                                                    BATCH(g->c), g->batch, queue, event);
}

static const struct {
    __typeof__(gemm_fp32) *gemm; // NULL: CLBlast lacks this precision
    __typeof__(clblast.CLBlastSGemmTempBufferSize) *temporary_size;
    __typeof__(clblast.CLBlastSconvgemm) *convolution;
    bool needs_half_extension;
} calls[PRECISION_COUNT] = {
    [PRECISION_FP32] = {gemm_fp32, &clblast.CLBlastSGemmTempBufferSize, &clblast.CLBlastSconvgemm,
                        false},
    [PRECISION_FP16] = {gemm_fp16, &clblast.CLBlastHGemmTempBufferSize, &clblast.CLBlastHconvgemm,
                        true},
};

static bool check_elements(size_t elements, Error *error) {
    const size_t room_for_offset = MIB;
    return elements <= INT_MAX - room_for_offset ||
           fail_as(error, STATUS_UNSUPPORTED, "%zu elements are beyond CLBlast's 32-bit indexes",
                   elements);
}

static bool check_job(const Job *job, Error *error) {
    if (!calls[job->precision].gemm) {
        return fail_because(error, REASON_NO_PRECISION,
                            "CLBlast has no %s; it has only fp32, and fp16 with sums in fp16",
                            precisions[job->precision].name);
    }
    if (calls[job->precision].needs_half_extension && !opencl_of(job->device)->lists_half) {
        return fail_because(error, REASON_NO_PRECISION,
                            "CLBlast refuses half where the driver does not list cl_khr_fp16");
    }
    const OperandSizes sizes = shape_operands(&job->shape);
    return check_elements(max_size(max_size(sizes.inputs[0], sizes.inputs[1]), sizes.outputs[0]),
                          error);
}

static bool check(int code, Error *error) {
    if (code == CLBLAST_TOO_LITTLE_LOCAL_MEMORY || code == OCL_INVALID_WORK_GROUP_SIZE ||
        code == OCL_INVALID_WORK_ITEM_SIZE) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "CLBlast's tiles are too large for this device (status %d)", code);
    }
    return opencl_check(code, "CLBlast", error);
}

// CLBlast copies an operand that starts at an offset, and writes from the very start of its
// temporary buffer. So it gets a sub-buffer for each, without the guards around them.
typedef struct {
    Address start;
    cl_mem buffer;
} SubBuffer;

enum {
    SUB_BUFFERS = 4 // A, B, C and the temporary buffer
};

static void release_sub_buffer(SubBuffer *sub) {
    if (sub->buffer) {
        (void)opencl.clReleaseMemObject(sub->buffer);
    }
    sub->buffer = NULL;
}

// Turns `start` into the start of a sub-buffer, which is kept for the next call.
static bool use_sub_buffer(SubBuffer *sub, Address *start, size_t bytes, Error *error) {
    int32_t code = OCL_SUCCESS;
    if (bytes > 0 && (!sub->buffer || sub->start.buffer != start->buffer ||
                      sub->start.offset != start->offset)) {
        const size_t region[] = {start->offset, bytes};
        release_sub_buffer(sub);
        sub->start = *start;
        sub->buffer = opencl.clCreateSubBuffer(start->buffer, 0, OCL_BUFFER_CREATE_TYPE_REGION,
                                               region, &code);
    }
    *start = (Address){sub->buffer, 0};
    return opencl_check(code, "creating a sub-buffer", error);
}

static bool temporary_bytes(const Job *job, size_t offset, size_t *bytes, Error *error) {
    const Gemm gemm = job_gemm(job);
    const int code = (*calls[job->precision].temporary_size)(
        PRODUCT(&gemm), offset, gemm.a.column_stride, offset, gemm.b.column_stride, offset,
        gemm.c.column_stride, &opencl_of(job->device)->queue, bytes);
    return check(code, error);
}

// CLBlast has a direct kernel for small products, and for large ones an indirect kernel that works
// on padded copies. Only the unbatched call takes the room for those copies from us; the
// batched one allocates it, so there it is only counted.
static bool plan_gemm(Job *job, Error *error) {
    const size_t batch = job->shape.gemm.batch;
    size_t at_start = 0;
    size_t at_offset = 0; // the indirect kernel then copies all three operands
    if (!check_job(job, error) || !temporary_bytes(job, 0, &at_start, error) ||
        !temporary_bytes(job, 1, &at_offset, error)) {
        return false;
    }
    job->state = allocate(SUB_BUFFERS, sizeof(SubBuffer), error);
    job->workspace_bytes[0] = batch == 1 ? at_start : 0;
    job->library_bytes = batch == 1 ? 0 : batch * at_start;
    text_format(job->algorithm, sizeof job->algorithm, "%s, %s kernel",
                batch == 1 ? "Gemm" : "GemmStridedBatched", at_offset == 0 ? "direct" : "indirect");
    return job->state && check_elements(batch * at_start / precision_bytes(job->precision), error);
}

static bool run_gemm(Job *job, Error *error) {
    SubBuffer *subs = job->state;
    Gemm gemm = job_gemm(job);
    Address temporary = job->workspaces[0];
    const size_t scale = gemm.batch * precision_bytes(job->precision);
    cl_command_queue *queue = &opencl_of(job->device)->queue;
    cl_event event = NULL;
    return use_sub_buffer(&subs[0], &gemm.a.start, gemm.a.batch_stride * scale, error) &&
           use_sub_buffer(&subs[1], &gemm.b.start, gemm.b.batch_stride * scale, error) &&
           use_sub_buffer(&subs[2], &gemm.c.start, gemm.c.batch_stride * scale, error) &&
           use_sub_buffer(&subs[3], &temporary, job->workspace_bytes[0], error) &&
           check(calls[job->precision].gemm(&gemm, temporary.buffer, queue, &event), error) &&
           opencl_watch(job->device, event, error);
}

static void release_gemm(Job *job) {
    SubBuffer *subs = job->state;
    for (size_t i = 0; subs && i < SUB_BUFFERS; i++) {
        release_sub_buffer(&subs[i]);
    }
    free(subs);
    job->state = NULL;
}

// Convgemm wants its channels first. The workspaces hold the three tensors in that layout.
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
    if (!check_job(job, error)) {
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
    const ConvShape *conv = &job->shape.conv;
    const Address *at = job->workspaces;
    const size_t bytes = precision_bytes(job->precision);
    cl_event event = NULL;
    const int code = (*calls[job->precision].convolution)(
        CLBLAST_CROSS_CORRELATION, conv->c, conv->h, conv->w, conv->r, conv->s, conv->pad_top,
        conv->pad_left, conv->stride_h, conv->stride_w, conv->dilation_h, conv->dilation_w, conv->k,
        conv->n, at[IMAGE].buffer, at[IMAGE].offset / bytes, at[FILTER].buffer,
        at[FILTER].offset / bytes, at[RESULT].buffer, at[RESULT].offset / bytes,
        &opencl_of(job->device)->queue, &event);
    return check(code, error) && opencl_watch(job->device, event, error);
}

static bool collect_conv(Job *job, Error *error) {
    const ConvShape *conv = &job->shape.conv;
    return transpose_each(job, job->workspaces[RESULT], job->outputs[0], conv->n, conv->k,
                          conv_out_h(conv) * conv_out_w(conv), error);
}

static const Routine gemm_routine = {.plan = plan_gemm, .run = run_gemm, .release = release_gemm};
static const Routine conv_routine = {plan_conv, prepare_conv, run_conv, .collect = collect_conv};

const Implementation clblast_implementation = {
    .name = "clblast",
    .files = files,
    .open = clblast_open,
    .close = clblast_close,
    .routines = {[WORKLOAD_GEMM] = &gemm_routine, [WORKLOAD_CONV] = &conv_routine},
};
