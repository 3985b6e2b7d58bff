// The CPU's primitives for the QR driver. Threads share either each product, or a step's tasks.
#include "backends/cpu/builtin/builtin.h"
#include "backends/cpu/builtin/qr_leaf.h"
#include "backends/cpu/builtin/qr_update.h"
#include "backends/cpu/cpu.h"
#include "support/text.h"

#include <stdatomic.h>

enum {
    WORKSPACE_PRODUCTS,
    WORKSPACE_DRIVER
};

// A block's V' C is only four to eight tiles wide, so sharing it occupies no more threads than
// this.
enum {
    AMPLE_TASKS = 6
};

// What a rehearsal finds out.
typedef struct {
    size_t bytes, threads;    // for a product that threads share
    size_t task_bytes, seats; // for a product on one thread, and how many may run at once
    TileSize tile;            // of the largest product that has one
    double tile_work;         // that product's multiply-adds
} Needs;

typedef struct {
    const Machine *machine;
    Needs *needs;
    bool rehearses; // and so touches nothing but `needs`
    bool in_task;
    void *workspace;
} Context;

static void need(const Context *context, size_t threads, size_t bytes) {
    context->needs->threads = max_size(context->needs->threads, threads);
    size_t *most = context->in_task ? &context->needs->task_bytes : &context->needs->bytes;
    *most = max_size(*most, round_up(bytes, 2 * (size_t)CACHE_LINE));
}

static void note_tile(Needs *needs, const Gemm *gemm, TileSize tile) {
    const double work = (double)gemm->m * (double)gemm->n * (double)gemm->k;
    if (tile.rows > 0 && work > needs->tile_work) {
        needs->tile = tile;
        needs->tile_work = work;
    }
}

static bool multiply(void *opaque, const Gemm *gemm, Error *error) {
    (void)error;
    const Context *context = opaque;
    const Matmul product = matmul_of_gemm(context->machine, gemm);
    const MatmulPlan plan = matmul_plan(context->machine, &product);
    if (context->rehearses) {
        need(context, plan.threads, matmul_workspace_bytes(&plan));
        note_tile(context->needs, gemm, matmul_tile(&plan));
    } else {
        matmul_run(&plan, context->workspace);
    }
    return true;
}

static Lines lines_of(Matrix matrix) {
    return (Lines){cpu_pointer(matrix.start), matrix.format, matrix.column_stride};
}

static bool copy(void *opaque, const BlockCopy *block, Error *error) {
    (void)error;
    const Context *context = opaque;
    const Matrix to = block->to;
    if (!context->rehearses) {
        context->machine->kernels->store(
            lines_of(block->from), block->rows, block->columns,
            &(Target){cpu_pointer(to.start), to.format, 1, to.column_stride, 1, 0});
    }
    return true;
}

static void pack(void *opaque, const Gemm *gemm, Address packed) {
    const Context *context = opaque;
    if (!context->rehearses) {
        qr_update_pack(context->machine, gemm, cpu_pointer(packed));
    }
}

static void multiply_packed(void *opaque, const Gemm *gemm, Address packed) {
    const Context *context = opaque;
    const QrUpdate plan = qr_update_plan(context->machine, gemm);
    if (context->rehearses) {
        need(context, plan.threads, plan.threads * plan.scratch_floats * sizeof(float));
        note_tile(context->needs, gemm, qr_update_tile(&plan));
    } else {
        qr_update_run(&plan, cpu_pointer(packed), context->workspace);
    }
}

static bool factor_leaf(void *opaque, const QrLeaf *leaf, Error *error) {
    (void)error;
    const Context *context = opaque;
    if (!context->rehearses) {
        qr_leaf_factor(context->machine->kernels, leaf);
    }
    return true;
}

static QrPrimitives primitives_of(Context *context) {
    return (QrPrimitives){context, multiply, copy, factor_leaf};
}

typedef struct {
    Context context;
    QrTask *task;
    const void *step;
    size_t count;
    atomic_size_t *next;
} Tasks;

// The tasks grow shorter, so they are handed out in order.
static void run_tasks(const void *opaque, size_t seat, size_t thread) {
    (void)seat;
    const Tasks *tasks = opaque;
    Context context = tasks->context;
    if (context.in_task && context.workspace) {
        context.workspace = (char *)context.workspace + thread * context.needs->task_bytes;
    }
    const QrPrimitives primitives = primitives_of(&context);
    Error unused;
    for (size_t i = 0; (i = atomic_fetch_add(tasks->next, 1)) < tasks->count;) {
        (void)tasks->task(tasks->step, i, &primitives, &unused); // none of our primitives can fail
    }
}

// Where tasks are too few for the threads, they take turns and the threads share each product.
static bool share(void *opaque, size_t count, double flops, QrTask *task, const void *step,
                  Error *error) {
    (void)error;
    const Context *context = opaque;
    Machine alone = *context->machine;
    const size_t worth = machine_threads_for(&alone, flops / 2 / (double)alone.kernels->lanes);
    atomic_size_t next = 0;
    Tasks tasks = {*context, task, step, count, &next};
    size_t seats = 1;
    if (worth > 1 && count >= min_size(worth, AMPLE_TASKS)) {
        seats = min_size(worth, count);
        alone.threads = 1;
        tasks.context.machine = &alone;
        tasks.context.in_task = true;
    }
    if (context->rehearses) {
        context->needs->seats = max_size(context->needs->seats, seats);
    }
    thread_pool_run(alone.pool, context->rehearses ? 1 : seats, seats, run_tasks, &tasks);
    return true;
}

static QrPlan plan_of_job(const Job *job) {
    const QrShape *shape = &job->shape.qr;
    const size_t width = qr_panel_width(shape);
    return (QrPlan){*shape, job->precision, width, min_size(width, LEAF_COLUMNS)};
}

static bool factor(const Job *job, Context context, Error *error) {
    const QrPlan plan = plan_of_job(job);
    const QrParallel parallel = {primitives_of(&context), share, pack, multiply_packed};
    return qr_factor_in_parallel(&plan, &parallel, job->outputs[0], job->outputs[1],
                                 job->workspaces[WORKSPACE_DRIVER], error);
}

static bool plan_qr(Job *job, Error *error) {
    const Machine *machine = job->device->state;
    const QrPlan plan = plan_of_job(job);
    Needs *needs = job->state = allocate(1, sizeof *needs, error);
    if (!needs ||
        !factor(job, (Context){.machine = machine, .needs = needs, .rehearses = true}, error)) {
        return false;
    }
    job->workspace_bytes[WORKSPACE_PRODUCTS] =
        max_size(needs->bytes, needs->seats * needs->task_bytes);
    job->workspace_bytes[WORKSPACE_DRIVER] = qr_parallel_workspace_bytes(&plan);
    text_format(job->algorithm, sizeof job->algorithm,
                "%s Householder with look-ahead, panel %zu, leaf %zu", cpu_isa_names[machine->isa],
                plan.panel_width, plan.leaf_width);
    if (needs->tile.rows > 0) {
        text_append(job->algorithm, sizeof job->algorithm, ", tile %zux%zu", needs->tile.rows,
                    needs->tile.columns);
    }
    return thread_pool_start(machine->pool, max_size(needs->threads, needs->seats), error);
}

static bool run_qr(Job *job, Error *error) {
    const Address products = job->workspaces[WORKSPACE_PRODUCTS];
    const Context context = {.machine = job->device->state,
                             .needs = job->state,
                             .workspace = products.buffer ? cpu_pointer(products) : NULL};
    return factor(job, context, error);
}

const Routine cpu_qr = {.plan = plan_qr, .run = run_qr, .release = builtin_release};
