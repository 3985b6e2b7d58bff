// The `builtin` implementation: GEMM and convolution here, and QR in qr.c.
#include "backends/gpu/tuner.h"

#include <stdlib.h>

static bool plan(Job *job, Error *error) {
    GpuDevice *gpu = gpu_of(job->device);
    const GpuProduct product = gpu_product_of(job);
    KernelChoice *choice = job->state = allocate(1, sizeof *choice, error);
    if (!choice || !gpu_product_check(&product, error)) {
        return false;
    }
    tuner_begin(gpu);
    tuner_repeat(gpu, &product, "", job->baseline_algorithm);
    if (!tuner_choose(gpu, &product, choice, error)) {
        return false;
    }
    job->workspace_bytes[0] = gpu_product_workspace(gpu, &product, choice);
    tuner_describe(choice, "", job->algorithm, sizeof job->algorithm);
    return true;
}

static bool prepare(Job *job, Error *error) {
    const GpuProduct product = gpu_product_of(job);
    return gpu_product_prepare(gpu_of(job->device), &product, job->state, job->workspaces[0],
                               error);
}

static bool run(Job *job, Error *error) {
    const GpuProduct product = gpu_product_of(job);
    return gpu_product_run(gpu_of(job->device), &product, job->state, job->workspaces[0], error);
}

static void release(Job *job) {
    free(job->state);
    job->state = NULL;
}

const Routine gpu_gemm = {.plan = plan, .run = run, .release = release};
const Routine gpu_conv = {.plan = plan, .prepare = prepare, .run = run, .release = release};

void gpu_close(GpuDevice *gpu) {
    if (gpu->sweep) {
        gpu->device->backend->release(gpu->device, gpu->sweep, gpu->sweep_bytes);
    }
    for (size_t i = 0; i < gpu->compiled_count; i++) {
        gpu->driver->discard(&gpu->compiled[i].kernel);
    }
    free(gpu->compiled);
    free(gpu->tuned);
}
