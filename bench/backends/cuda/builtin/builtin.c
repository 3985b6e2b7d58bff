#include "backends/cuda/builtin/builtin.h"

#include "backends/cuda/builtin/compile.h"
#include "backends/gpu/candidates.h"
#include "backends/gpu/qr.h"

#include <stdlib.h>

static bool start_compiler(Device *device, Error *error) {
    CudaDevice *state = cuda_of(device);
    if (state->compiler) {
        return true;
    }
    CudaCompiler *compiler = allocate(1, sizeof *compiler, error);
    if (!compiler || !nvrtc_open(&compiler->nvrtc, &state->card, error)) {
        free(compiler);
        return false;
    }
    state->compiler = compiler;
    state->gpu.driver = &cuda_gpu_driver;
    state->gpu.form = &cuda_form;
    return true;
}

static bool builtin_open(Device *device, Library *library, Error *error) {
    if (!start_compiler(device, error)) {
        return false;
    }
    const Nvrtc *nvrtc = &cuda_of(device)->compiler->nvrtc;
    text_format(library->version, sizeof library->version, "NVRTC of %s, %s for %s",
                cuda_release_name(nvrtc->release).text, nvrtc->makes_ptx ? "PTX" : "cubin",
                nvrtc->target);
    return true;
}

static const Candidates candidates = {gpu_candidates_count, gpu_candidates_check};

const Implementation cuda_builtin = {
    .name = "builtin",
    .open = builtin_open,
    .candidates = &candidates,
    .routines = {
        [WORKLOAD_GEMM] = &gpu_gemm, [WORKLOAD_CONV] = &gpu_conv, [WORKLOAD_QR] = &gpu_qr}};

bool cuda_measure_gflops(Device *device, Precision precision, double *gflops, Error *error) {
    return start_compiler(device, error) && gpu_measure_gflops(device, precision, gflops, error);
}

bool cuda_measure_gbps(Device *device, double *gbps, Error *error) {
    return start_compiler(device, error) && gpu_measure_gbps(device, gbps, error);
}

void cuda_builtin_forget(Device *device) {
    CudaDevice *state = cuda_of(device);
    gpu_close(&state->gpu);
    free(state->compiler);
    state->compiler = NULL;
}
