#include "backends/gpu/qr.h"

#include "backends/gpu/tuner.h"
#include "support/text.h"
#include "workloads/qr/driver.h"

#include <stdlib.h>

enum {
    WIDEST_LEAF = 8,
    LEAF_WORK = 1 << 26 // rows times the square of the width: what one launch may take
};

typedef struct {
    GpuDevice *gpu;
    QrPlan plan;
    Kernel leaf;
    Choice *choices; // for each product in turn, so that a timed call does not have to choose
    size_t choice_count, next_choice;
    Gemm largest;          // the last of the products that do most work; the row names its kernel
    size_t largest_choice; // its turn
    Address carry;
    size_t carry_bytes;
} Factoring;

static bool run_gemm(void *context, const Gemm *gemm, Error *error) {
    Factoring *qr = context;
    const GpuProduct product = {.gemm = *gemm};
    return gpu_product_run(qr->gpu, &product, &qr->choices[qr->next_choice++], qr->carry, error);
}

static bool run_copy(void *context, const BlockCopy *copy, Error *error) {
    const Factoring *qr = context;
    return block_copy(qr->gpu, copy, 1, error);
}

static bool run_leaf(void *context, const QrLeaf *leaf, Error *error) {
    const Factoring *qr = context;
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
    const Launch launch = {qr->leaf,
                           {leaf->panel.start.buffer, leaf->v.start.buffer, leaf->t.start.buffer},
                           {&p, sizeof p},
                           1,
                           LAUNCH_SECONDS * (double)(leaf->rows * leaf->width * leaf->width) /
                               LEAF_WORK};
    return launch_all(qr->gpu, &launch, error);
}

static double work_of(const Gemm *gemm) {
    return (double)gemm->m * (double)gemm->n * (double)gemm->k;
}

// A first walk finds the largest product, whose kernel a baseline may name.
static bool survey_gemm(void *context, const Gemm *gemm, Error *error) {
    Factoring *qr = context;
    if (work_of(gemm) >= work_of(&qr->largest)) {
        qr->largest = *gemm;
        qr->largest_choice = qr->next_choice;
    }
    qr->next_choice++;
    return gpu_product_check(&(GpuProduct){.gemm = *gemm}, error);
}

// Planning walks through the whole factoring with these, so that no timed call compiles or tunes.
static bool plan_gemm(void *context, const Gemm *gemm, Error *error) {
    Factoring *qr = context;
    const GpuProduct product = {.gemm = *gemm};
    Choice *choices = grow(qr->choices, qr->choice_count, sizeof *choices, error);
    if (!choices) {
        return false;
    }
    qr->choices = choices;
    Choice *choice = &choices[qr->choice_count++];
    if (!tuner_choose(qr->gpu, &product, choice, error)) {
        return false;
    }
    qr->carry_bytes = max_size(qr->carry_bytes, gpu_product_workspace(qr->gpu, &product, choice));
    return true;
}

static bool plan_copy(void *context, const BlockCopy *copy, Error *error) {
    const Factoring *qr = context;
    (void)copy;
    return block_copy_build(qr->gpu, error);
}

static bool plan_leaf(void *context, const QrLeaf *leaf, Error *error) {
    Factoring *qr = context;
    Recipe recipe = {.file = "kernels/gpu/leaf.cl",
                     .entry = "leaf",
                     .precision = PRECISION_FP32,
                     .tile = {.columns = WIDEST_LEAF}};
    (void)leaf;
    return kernel_build_plain(qr->gpu, &recipe, &qr->leaf, error);
}

// Every QR has some products that are too small to search, so those are no shortfall.
static const char *worst_origin(const Factoring *qr) {
    for (size_t i = 0; i < qr->choice_count; i++) {
        if (qr->choices[i].origin == tuner_partly) {
            return tuner_partly;
        }
    }
    return qr->choices[qr->largest_choice].origin;
}

static void name_algorithm(const Factoring *qr, char *text, size_t size) {
    text_format(text, size, "householder panel=%zu leaf=%zu", qr->plan.panel_width,
                qr->plan.leaf_width);
    if (qr->choice_count > 0) {
        const Choice *largest = &qr->choices[qr->largest_choice];
        char name[128];
        choice_name(largest, name, sizeof name);
        text_append(text, size, "; %s (%s)", name, worst_origin(qr));
    }
}

static bool plan(Job *job, Error *error) {
    Factoring *qr = job->state = allocate(1, sizeof *qr, error);
    if (!qr) {
        return false;
    }
    qr->gpu = gpu_of(job->device);
    const size_t width = qr_panel_width(&job->shape.qr);
    qr->plan = (QrPlan){job->shape.qr, job->precision, width, min_size(width, WIDEST_LEAF)};
    while (qr->plan.leaf_width > 1 &&
           job->shape.qr.m > LEAF_WORK / qr->plan.leaf_width / qr->plan.leaf_width) {
        qr->plan.leaf_width /= 2;
    }
    const QrPrimitives surveying = {qr, survey_gemm, plan_copy, plan_leaf};
    const QrPrimitives planning = {qr, plan_gemm, plan_copy, plan_leaf};
    const Address nowhere = {0};
    if (!qr_factor(&qr->plan, &surveying, nowhere, nowhere, nowhere, error)) {
        return false;
    }
    tuner_begin(qr->gpu);
    if (qr->next_choice > 0) {
        tuner_repeat(qr->gpu, &(GpuProduct){.gemm = qr->largest}, job->precedent);
    }
    if (!qr_factor(&qr->plan, &planning, nowhere, nowhere, nowhere, error)) {
        return false;
    }
    job->workspace_bytes[0] = qr_workspace_bytes(&qr->plan);
    job->workspace_bytes[1] = qr->carry_bytes;
    name_algorithm(qr, job->algorithm, sizeof job->algorithm);
    return true;
}

static bool run(Job *job, Error *error) {
    Factoring *qr = job->state;
    const QrPrimitives running = {qr, run_gemm, run_copy, run_leaf};
    qr->carry = job->workspaces[1];
    qr->next_choice = 0;
    return qr_factor(&qr->plan, &running, job->outputs[0], job->outputs[1], job->workspaces[0],
                     error);
}

static void release(Job *job) {
    Factoring *qr = job->state;
    if (qr) {
        free(qr->choices);
    }
    free(qr);
    job->state = NULL;
}

const Routine gpu_qr = {.plan = plan, .run = run, .release = release};
