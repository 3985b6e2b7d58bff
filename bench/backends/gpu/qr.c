// QR that stays on the device, under the driver in workloads/qr/driver.h.
#include "backends/gpu/tuner.h"
#include "support/text.h"
#include "workloads/qr/driver.h"

#include <stdlib.h>

enum {
    WIDEST_LEAF = 8,
    LEAF_WORK = 1 << 26 // rows times the square of the width: what one launch may take
};

typedef struct {
    GpuProduct product;
    KernelChoice choice;
} QrProduct;

typedef struct {
    GpuDevice *gpu;
    QrPlan plan;
    GpuKernel leaf;
    QrProduct *products; // in their order, so that a timed call does not have to choose kernels
    size_t count, next;
    Address carry;
} GpuQr;

static bool run_gemm(void *context, const Gemm *gemm, Error *error) {
    GpuQr *qr = context;
    const GpuProduct product = {.gemm = *gemm};
    return gpu_product_run(qr->gpu, &product, &qr->products[qr->next++].choice, qr->carry, error);
}

static bool run_copy(void *context, const BlockCopy *copy, Error *error) {
    const GpuQr *qr = context;
    return block_copy(qr->gpu, copy, 1, error);
}

static bool run_leaf(void *context, const QrLeaf *leaf, Error *error) {
    const GpuQr *qr = context;
    const LeafArguments p = {.rows = leaf->rows,
                             .panel_offset = matrix_offset(leaf->panel),
                             .panel_stride = leaf->panel.column_stride,
                             .v_offset = matrix_offset(leaf->v),
                             .v_stride = leaf->v.column_stride,
                             .t_offset = matrix_offset(leaf->t),
                             .t_stride = leaf->t.column_stride,
                             .first = leaf->first,
                             .width = (int)leaf->width,
                             .t_rows = (int)leaf->t_rows};
    const double work = (double)(leaf->rows * leaf->width * leaf->width);
    const KernelLaunch launch = {
        qr->leaf, {leaf->panel.start.buffer, leaf->v.start.buffer, leaf->t.start.buffer},
        &p,       sizeof p,
        1,        LAUNCH_SECONDS * work / LEAF_WORK};
    return launch_all(qr->gpu, &launch, error);
}

// Planning walks through the whole factoring with these, so that no timed call compiles or tunes.
static bool plan_gemm(void *context, const Gemm *gemm, Error *error) {
    GpuQr *qr = context;
    QrProduct *products = grow(qr->products, qr->count, sizeof *products, error);
    if (!products) {
        return false;
    }
    qr->products = products;
    products[qr->count] = (QrProduct){.product.gemm = *gemm};
    return gpu_product_check(&products[qr->count++].product, error);
}

static bool plan_copy(void *context, const BlockCopy *copy, Error *error) {
    const GpuQr *qr = context;
    GpuKernel unused;
    return block_copy_build(qr->gpu, copy, &unused, error);
}

static bool plan_leaf(void *context, const QrLeaf *leaf, Error *error) {
    GpuQr *qr = context;
    KernelSpec spec = {"kernels/gpu/leaf.cl", "leaf", .storage = FORMAT_FP32,
                       .accumulator = FORMAT_FP32, .tile = {.columns = WIDEST_LEAF}};
    (void)leaf;
    return kernel_build_untuned(qr->gpu, &spec, &qr->leaf, error);
}

static double work_of(const QrProduct *each) {
    const Gemm *gemm = &each->product.gemm;
    return (double)gemm->m * (double)gemm->n * (double)gemm->k;
}

// The row names the kernel of the largest product, and so may a baseline.
static bool choose_kernels(Job *job, GpuQr *qr, Error *error) {
    const QrProduct *largest = qr->products;
    for (size_t i = 0; i < qr->count; i++) {
        largest = work_of(&qr->products[i]) >= work_of(largest) ? &qr->products[i] : largest;
    }
    char prefix[sizeof job->algorithm];
    text_format(prefix, sizeof prefix, "%s; ", job->algorithm);
    tuner_begin(qr->gpu);
    tuner_repeat(qr->gpu, &largest->product, prefix, job->baseline_algorithm);
    bool is_partly_tuned = false;
    for (QrProduct *each = qr->products; each < qr->products + qr->count; each++) {
        if (!tuner_choose(qr->gpu, &each->product, &each->choice, error)) {
            return false;
        }
        const size_t carry_bytes = gpu_product_workspace(qr->gpu, &each->product, &each->choice);
        job->workspace_bytes[1] = max_size(job->workspace_bytes[1], carry_bytes);
        is_partly_tuned |= each->choice.origin == ORIGIN_PARTLY_TUNED;
    }
    KernelChoice named = largest->choice;
    named.origin = is_partly_tuned ? ORIGIN_PARTLY_TUNED : named.origin;
    tuner_describe(&named, prefix, job->algorithm, sizeof job->algorithm);
    return true;
}

static bool plan(Job *job, Error *error) {
    GpuQr *qr = job->state = allocate(1, sizeof *qr, error);
    if (!qr) {
        return false;
    }
    const size_t width = qr_panel_width(&job->shape.qr);
    size_t leaf_width = min_size(width, WIDEST_LEAF);
    while (leaf_width > 1 && job->shape.qr.m > LEAF_WORK / leaf_width / leaf_width) {
        leaf_width /= 2;
    }
    qr->gpu = gpu_of(job->device);
    qr->plan = (QrPlan){job->shape.qr, job->precision, width, leaf_width};
    job->workspace_bytes[0] = qr_workspace_bytes(&qr->plan);
    text_format(job->algorithm, sizeof job->algorithm, "householder panel=%zu leaf=%zu", width,
                leaf_width);
    const QrPrimitives planning = {qr, plan_gemm, plan_copy, plan_leaf};
    const Address nowhere = {0};
    return qr_factor(&qr->plan, &planning, nowhere, nowhere, nowhere, error) &&
           (qr->count == 0 || choose_kernels(job, qr, error));
}

static bool run(Job *job, Error *error) {
    GpuQr *qr = job->state;
    const QrPrimitives running = {qr, run_gemm, run_copy, run_leaf};
    qr->carry = job->workspaces[1];
    qr->next = 0;
    return qr_factor(&qr->plan, &running, job->outputs[0], job->outputs[1], job->workspaces[0],
                     error);
}

static void release(Job *job) {
    GpuQr *qr = job->state;
    if (qr) {
        free(qr->products);
    }
    free(qr);
    job->state = NULL;
}

const Routine gpu_qr = {.plan = plan, .run = run, .release = release};
