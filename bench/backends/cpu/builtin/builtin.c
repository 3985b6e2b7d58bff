#include "backends/cpu/builtin/builtin.h"

#include "backends/cpu/cpu.h"

#include <stdlib.h>

bool builtin_plan_matmul(Job *job, const Matmul *product, Error *error) {
    const Machine *machine = job->device->state;
    MatmulPlan *plan = job->state = allocate(1, sizeof *plan, error);
    if (!plan) {
        return false;
    }
    *plan = matmul_plan(machine, product);
    job->workspace_bytes[0] = matmul_workspace_bytes(plan);
    matmul_describe(plan, job->algorithm, sizeof job->algorithm);
    return thread_pool_start(machine->pool, plan->threads, error);
}

void builtin_release(Job *job) {
    free(job->state);
    job->state = NULL;
}

static Matmul matmul_of_job(const Job *job) {
    const Gemm gemm = job_gemm(job);
    return matmul_of_gemm(job->device->state, &gemm);
}

static bool plan_gemm(Job *job, Error *error) {
    const Matmul product = matmul_of_job(job);
    return builtin_plan_matmul(job, &product, error);
}

// Writing even the same value would take the plan out of the other threads' caches.
static void set_address(Address *address, Address to) {
    if (address->buffer != to.buffer || address->offset != to.offset) {
        *address = to;
    }
}

static bool run_gemm(Job *job, Error *error) {
    (void)error;
    MatmulPlan *plan = job->state;
    const Matmul product = matmul_of_job(job); // now with its addresses
    set_address(&plan->product.a.start, product.a.start);
    set_address(&plan->product.b.start, product.b.start);
    set_address(&plan->product.c, product.c);
    matmul_run(plan, cpu_pointer(job->workspaces[0]));
    return true;
}

static const Routine cpu_gemm = {.plan = plan_gemm, .run = run_gemm, .release = builtin_release};

const Implementation cpu_builtin = {
    .name = "builtin",
    .routines = {[WORKLOAD_GEMM] = &cpu_gemm, [WORKLOAD_CONV] = &cpu_conv, [WORKLOAD_QR] = &cpu_qr},
};
