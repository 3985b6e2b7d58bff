// oneDNN: matmul on our layout, and direct convolution on the layouts that it prefers.
#include "backends/cpu/libraries/onednn_library.h"
#include "backends/cpu/libraries/vendor.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    TENSOR_COUNT = ROLE_SCRATCHPAD // the roles before it
};

// An operand as it lies in our memory, with its dimensions in oneDNN's order.
typedef struct {
    size_t rank;
    size_t sizes[5], strides[5];
} Tensor;

// A role's workspace, where it needs one, has the role's number.
typedef struct {
    OnednnLayout *ours[TENSOR_COUNT];
    OnednnLayout *open[TENSOR_COUNT]; // the same sizes, with the layout left to oneDNN
    OnednnStep main;
    OnednnStep reorders[TENSOR_COUNT]; // built only where it chose another layout than ours
} Plan;

static bool describe(Job *job, Role role, const Tensor *tensor, Error *error) {
    const Onednn *dnn = job->library;
    Plan *plan = job->state;
    int64_t sizes[ONEDNN_MOST_DIMENSIONS] = {0};
    int64_t strides[ONEDNN_MOST_DIMENSIONS] = {0};
    for (size_t i = 0; i < tensor->rank; i++) {
        if (tensor->sizes[i] > INT32_MAX) {
            return fail_as(error, STATUS_UNSUPPORTED,
                           "%zu is beyond the 32-bit integers of oneDNN's kernels",
                           tensor->sizes[i]);
        }
        sizes[i] = (int64_t)tensor->sizes[i];
        strides[i] = (int64_t)tensor->strides[i];
    }
    const int rank = (int)tensor->rank;
    const unsigned type = job->precision == PRECISION_FP32 ? ONEDNN_F32 : ONEDNN_F16;
    OnednnStatus status =
        dnn->dnnl_memory_desc_create_with_strides(&plan->ours[role], rank, sizes, type, strides);
    if (status == ONEDNN_SUCCESS) {
        status = dnn->dnnl_memory_desc_create_with_tag(&plan->open[role], rank, sizes, type,
                                                       ONEDNN_ANY_LAYOUT);
    }
    return onednn_check(dnn, status, "describe an operand", error);
}

static bool begin_plan(Job *job, const Tensor tensors[TENSOR_COUNT], Error *error) {
    if (job->precision != PRECISION_FP32 && job->precision != PRECISION_FP16_ACC32) {
        return fail_as(error, STATUS_UNSUPPORTED, "oneDNN cannot be made to sum in fp16");
    }
    job->state = allocate(1, sizeof(Plan), error);
    return job->state && describe(job, ROLE_SOURCE, &tensors[ROLE_SOURCE], error) &&
           describe(job, ROLE_WEIGHTS, &tensors[ROLE_WEIGHTS], error) &&
           describe(job, ROLE_DESTINATION, &tensors[ROLE_DESTINATION], error);
}

// Its AVX kernels widen halves and sum in fp32, which is what fp16-acc32 means. AMX is a matrix
// unit, the Arm kernels may sum in fp16, and the reference loop's time would say nothing.
static bool suits(Precision precision, const char *kernel) {
    return precision == PRECISION_FP32 || (strstr(kernel, "avx") && !strstr(kernel, "amx"));
}

// Takes the first of oneDNN's kernels, which it offers best first, that suits the precision.
static bool choose_kernel(Job *job, OnednnStatus status, Error *error) {
    const Onednn *dnn = job->library;
    OnednnChoice *choice = ((Plan *)job->state)->main.choice;
    while (status == ONEDNN_SUCCESS) {
        const char *kernel = "";
        status = dnn->dnnl_primitive_desc_query(choice, ONEDNN_QUERY_KERNEL_NAME, 0, &kernel);
        if (status == ONEDNN_SUCCESS && suits(job->precision, kernel)) {
            text_copy(job->algorithm, sizeof job->algorithm, kernel);
            return true;
        }
        if (status == ONEDNN_SUCCESS &&
            dnn->dnnl_primitive_desc_next_impl(choice) != ONEDNN_SUCCESS) {
            status = ONEDNN_UNIMPLEMENTED;
        }
    }
    if (status == ONEDNN_UNIMPLEMENTED && job->precision != PRECISION_FP32) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "oneDNN has no optimised kernel for this on this processor that reads fp16 "
                       "and sums in fp32");
    }
    return onednn_check(dnn, status, "take this shape", error);
}

static bool build_step(Job *job, OnednnStep *step, Error *error) {
    size_t *scratchpad = &job->workspace_bytes[ROLE_SCRATCHPAD];
    *scratchpad = max_size(*scratchpad, onednn_step_bytes(job->library, step, ROLE_SCRATCHPAD));
    return onednn_step_build(job->library, step, error);
}

static bool plan_reorder(Job *job, Role role, Error *error) {
    const Onednn *dnn = job->library;
    Plan *plan = job->state;
    const OnednnLayout *ours = plan->ours[role];
    const OnednnLayout *theirs = onednn_step_layout(dnn, &plan->main, role);
    if (dnn->dnnl_memory_desc_equal(ours, theirs)) {
        return true;
    }
    job->workspace_bytes[role] = onednn_step_bytes(dnn, &plan->main, role);
    const bool inward = role != ROLE_DESTINATION;
    const OnednnStatus status = dnn->dnnl_reorder_primitive_desc_create(
        &plan->reorders[role].choice, inward ? ours : theirs, dnn->engine, inward ? theirs : ours,
        dnn->engine, dnn->attributes);
    return onednn_check(dnn, status, "reorder an operand", error) &&
           build_step(job, &plan->reorders[role], error);
}

// The transpose of op(matrix), which is what a row-major reader sees in a column-major matrix.
static Tensor matmul_tensor(size_t batch, size_t rows, size_t columns, bool transposed) {
    const size_t outer = transposed ? 1 : rows;
    const size_t inner = transposed ? columns : 1;
    return batch > 1 ? (Tensor){3, {batch, columns, rows}, {rows * columns, outer, inner}}
                     : (Tensor){2, {columns, rows}, {outer, inner}};
}

// oneDNN is row-major at heart, so it is asked for C' = op(B)' op(A)'.
static bool plan_gemm(Job *job, Error *error) {
    const GemmShape *gemm = &job->shape.gemm;
    const Tensor tensors[TENSOR_COUNT] = {
        [ROLE_SOURCE] = matmul_tensor(gemm->batch, gemm->k, gemm->n, gemm->transpose_b),
        [ROLE_WEIGHTS] = matmul_tensor(gemm->batch, gemm->m, gemm->k, gemm->transpose_a),
        [ROLE_DESTINATION] = matmul_tensor(gemm->batch, gemm->m, gemm->n, false)};
    if (!begin_plan(job, tensors, error)) {
        return false;
    }
    const Onednn *dnn = job->library;
    Plan *plan = job->state;
    const OnednnStatus status = dnn->dnnl_matmul_primitive_desc_create(
        &plan->main.choice, dnn->engine, plan->ours[ROLE_SOURCE], plan->ours[ROLE_WEIGHTS], NULL,
        plan->ours[ROLE_DESTINATION], dnn->attributes);
    return choose_kernel(job, status, error) && build_step(job, &plan->main, error);
}

static bool run_gemm(Job *job, Error *error) {
    const Address places[ROLE_COUNT] = {job->inputs[1], job->inputs[0], job->outputs[0],
                                        job->workspaces[ROLE_SCRATCHPAD]};
    return onednn_step_run(job->library, &((Plan *)job->state)->main, places, error);
}

static Tensor channels_last(size_t n, size_t c, size_t h, size_t w) {
    return (Tensor){4, {n, c, h, w}, {h * w * c, 1, w * c, c}};
}

static Tensor filter_tensor(const ConvShape *conv) {
    const size_t k = conv->k / conv->groups;
    const size_t c = conv->c / conv->groups;
    const size_t taps = conv->r * conv->s * c;
    return conv->groups == 1 ? channels_last(k, c, conv->r, conv->s)
                             : (Tensor){5,
                                        {conv->groups, k, c, conv->r, conv->s},
                                        {k * taps, taps, 1, conv->s * c, c}};
}

static OnednnStatus propose_conv(const Onednn *dnn, const ConvShape *conv, Plan *plan) {
    typedef int64_t Pair[ONEDNN_MOST_DIMENSIONS];
    const Pair strides = {(int64_t)conv->stride_h, (int64_t)conv->stride_w};
    const Pair gaps = {(int64_t)conv->dilation_h - 1, (int64_t)conv->dilation_w - 1};
    const Pair pad_before = {(int64_t)conv->pad_top, (int64_t)conv->pad_left};
    const Pair pad_after = {(int64_t)conv->pad_bottom, (int64_t)conv->pad_right};
    return dnn->dnnl_convolution_forward_primitive_desc_create(
        &plan->main.choice, dnn->engine, ONEDNN_FORWARD_INFERENCE, ONEDNN_CONVOLUTION_DIRECT,
        plan->open[ROLE_SOURCE], plan->open[ROLE_WEIGHTS], NULL, plan->open[ROLE_DESTINATION],
        strides, gaps, pad_before, pad_after, dnn->attributes);
}

static bool plan_conv(Job *job, Error *error) {
    const ConvShape *conv = &job->shape.conv;
    const Tensor tensors[TENSOR_COUNT] = {
        [ROLE_SOURCE] = channels_last(conv->n, conv->c, conv->h, conv->w),
        [ROLE_WEIGHTS] = filter_tensor(conv),
        [ROLE_DESTINATION] = channels_last(conv->n, conv->k, conv_out_h(conv), conv_out_w(conv))};
    if (!begin_plan(job, tensors, error)) {
        return false;
    }
    Plan *plan = job->state;
    return choose_kernel(job, propose_conv(job->library, conv, plan), error) &&
           build_step(job, &plan->main, error) && plan_reorder(job, ROLE_SOURCE, error) &&
           plan_reorder(job, ROLE_WEIGHTS, error) && plan_reorder(job, ROLE_DESTINATION, error);
}

static Address conv_operand(const Job *job, Role role) {
    return role == ROLE_DESTINATION ? job->outputs[0] : job->inputs[role];
}

// Where the convolution itself finds a tensor.
static Address conv_place(const Job *job, Role role) {
    return job->workspace_bytes[role] > 0 ? job->workspaces[role] : conv_operand(job, role);
}

static bool reorder(const Job *job, Role role, Error *error) {
    const OnednnStep *step = &((const Plan *)job->state)->reorders[role];
    const Address ours = conv_operand(job, role);
    const Address theirs = conv_place(job, role);
    const bool inward = role != ROLE_DESTINATION;
    const Address places[ROLE_COUNT] = {[ROLE_SOURCE] = inward ? ours : theirs,
                                        [ROLE_DESTINATION] = inward ? theirs : ours,
                                        [ROLE_SCRATCHPAD] = job->workspaces[ROLE_SCRATCHPAD]};
    return !step->primitive || onednn_step_run(job->library, step, places, error);
}

static bool prepare_conv(Job *job, Error *error) {
    return reorder(job, ROLE_SOURCE, error) && reorder(job, ROLE_WEIGHTS, error);
}

static bool run_conv(Job *job, Error *error) {
    const Address places[ROLE_COUNT] = {conv_place(job, ROLE_SOURCE), conv_place(job, ROLE_WEIGHTS),
                                        conv_place(job, ROLE_DESTINATION),
                                        job->workspaces[ROLE_SCRATCHPAD]};
    return onednn_step_run(job->library, &((Plan *)job->state)->main, places, error);
}

static bool collect_conv(Job *job, Error *error) {
    return reorder(job, ROLE_DESTINATION, error);
}

static void release(Job *job) {
    const Onednn *dnn = job->library;
    Plan *plan = job->state;
    if (!plan) {
        return;
    }
    onednn_step_free(dnn, &plan->main);
    for (size_t i = 0; i < TENSOR_COUNT; i++) {
        onednn_step_free(dnn, &plan->reorders[i]);
        (void)dnn->dnnl_memory_desc_destroy(plan->ours[i]);
        (void)dnn->dnnl_memory_desc_destroy(plan->open[i]);
    }
    free(plan);
    job->state = NULL;
}

static const Routine gemm_routine = {.plan = plan_gemm, .run = run_gemm, .release = release};
static const Routine conv_routine = {.plan = plan_conv,
                                     .prepare = prepare_conv,
                                     .run = run_conv,
                                     .collect = collect_conv,
                                     .release = release};

const Implementation onednn_implementation = {
    .name = "onednn",
    .files = onednn_files,
    .open = onednn_open,
    .close = onednn_close,
    .routines = {[WORKLOAD_GEMM] = &gemm_routine, [WORKLOAD_CONV] = &conv_routine},
};
