// CLBlast has a direct kernel for small products, and for large ones an indirect kernel that works
// on padded copies. Only the unbatched call takes the room for those copies from us; the
// batched one allocates it, so there it is only counted.
#include "backends/opencl/libraries/clblast.h"
#include "backends/opencl/opencl.h"
#include "core/half.h"
#include "support/text.h"

#include <stdlib.h>

// CLBlast copies an operand that starts at an offset, and writes from the very start of its
// temporary buffer. So it gets a sub-buffer for each, without the guards around them.
typedef struct {
    Address start;
    cl_mem buffer;
} View;

typedef struct {
    View a, b, c, temporary;
} Plan;

static void drop_view(View *view) {
    if (view->buffer) {
        (void)opencl.clReleaseMemObject(view->buffer);
    }
    view->buffer = NULL;
}

static bool aim_view(View *view, Address start, size_t bytes, Error *error) {
    if (bytes == 0 || (view->buffer && view->start.buffer == start.buffer &&
                       view->start.offset == start.offset)) {
        return true;
    }
    drop_view(view);
    const size_t region[] = {start.offset, bytes};
    int32_t code = OCL_SUCCESS;
    view->start = start;
    view->buffer =
        opencl.clCreateSubBuffer(start.buffer, 0, OCL_BUFFER_CREATE_TYPE_REGION, region, &code);
    return opencl_check(code, "creating a sub-buffer", error);
}

static unsigned operation(bool transposed) {
    return transposed ? CLBLAST_TRANSPOSED : CLBLAST_AS_IS;
}

#define PRODUCT(gemm)                                                                              \
    CLBLAST_COLUMN_MAJOR, operation((gemm)->transpose_a), operation((gemm)->transpose_b),          \
        (gemm)->m, (gemm)->n, (gemm)->k

static bool temporary_bytes(const Job *job, size_t offset, size_t *bytes, Error *error) {
    const Clblast *blast = job->library;
    const Gemm gemm = job_gemm(job);
    cl_command_queue queue = opencl_queue(job->device);
    const int code = (job->precision == PRECISION_FP32 ? blast->CLBlastSGemmTempBufferSize
                                                       : blast->CLBlastHGemmTempBufferSize)(
        PRODUCT(&gemm), offset, gemm.a.column_stride, offset, gemm.b.column_stride, offset,
        gemm.c.column_stride, &queue, bytes);
    return clblast_check(code, error);
}

static bool plan_gemm(Job *job, Error *error) {
    const size_t batch = job->shape.gemm.batch;
    size_t at_start = 0;
    size_t at_offset = 0; // the indirect kernel then copies all three operands
    if (!clblast_check_job(job, error) || !temporary_bytes(job, 0, &at_start, error) ||
        !temporary_bytes(job, 1, &at_offset, error)) {
        return false;
    }
    job->state = allocate(1, sizeof(Plan), error);
    if (!job->state) {
        return false;
    }
    job->workspace_bytes[0] = batch == 1 ? at_start : 0;
    job->library_bytes = batch == 1 ? 0 : batch * at_start;
    text_format(job->algorithm, sizeof job->algorithm, "%s, %s kernel",
                batch == 1 ? "Gemm" : "GemmStridedBatched", at_offset == 0 ? "direct" : "indirect");
    return clblast_check_elements(batch * at_start / precision_bytes(job->precision), error);
}

#define SINGLE(operand) plan->operand.buffer, 0, gemm->operand.column_stride
#define BATCH(operand) SINGLE(operand), gemm->operand.batch_stride

static bool queue_single(const Job *job, const Gemm *gemm, Error *error) {
    const Clblast *blast = job->library;
    const Plan *plan = job->state;
    cl_command_queue queue = opencl_queue(job->device);
    cl_event event = NULL;
    const int code =
        job->precision == PRECISION_FP32
            ? blast->CLBlastSgemmWithTempBuffer(PRODUCT(gemm), 1, SINGLE(a), SINGLE(b), 0,
                                                SINGLE(c), &queue, &event, plan->temporary.buffer)
            : blast->CLBlastHgemmWithTempBuffer(PRODUCT(gemm), half_from_float(1), SINGLE(a),
                                                SINGLE(b), 0, SINGLE(c), &queue, &event,
                                                plan->temporary.buffer);
    return clblast_watch(job, code, event, error);
}

static bool queue_batch(const Job *job, const Gemm *gemm, Error *error) {
    const Clblast *blast = job->library;
    const Plan *plan = job->state;
    cl_command_queue queue = opencl_queue(job->device);
    cl_event event = NULL;
    const int code =
        job->precision == PRECISION_FP32
            ? blast->CLBlastSgemmStridedBatched(PRODUCT(gemm), 1, BATCH(a), BATCH(b), 0, BATCH(c),
                                                gemm->batch, &queue, &event)
            : blast->CLBlastHgemmStridedBatched(PRODUCT(gemm), half_from_float(1), BATCH(a),
                                                BATCH(b), 0, BATCH(c), gemm->batch, &queue, &event);
    return clblast_watch(job, code, event, error);
}

static bool run_gemm(Job *job, Error *error) {
    Plan *plan = job->state;
    const Gemm gemm = job_gemm(job);
    const size_t scale = gemm.batch * precision_bytes(job->precision);
    const bool ok = aim_view(&plan->a, gemm.a.start, gemm.a.batch_stride * scale, error) &&
                    aim_view(&plan->b, gemm.b.start, gemm.b.batch_stride * scale, error) &&
                    aim_view(&plan->c, gemm.c.start, gemm.c.batch_stride * scale, error) &&
                    aim_view(&plan->temporary, job->workspaces[0], job->workspace_bytes[0], error);
    return ok && (gemm.batch == 1 ? queue_single : queue_batch)(job, &gemm, error);
}

static void release_gemm(Job *job) {
    Plan *plan = job->state;
    if (plan) {
        drop_view(&plan->a);
        drop_view(&plan->b);
        drop_view(&plan->c);
        drop_view(&plan->temporary);
    }
    free(plan);
    job->state = NULL;
}

const Routine clblast_gemm_routine = {.plan = plan_gemm, .run = run_gemm, .release = release_gemm};
