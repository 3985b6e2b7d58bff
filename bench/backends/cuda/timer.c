// An idle GPU would record the first event at once, and then wait while the host prepares each
// launch. So one thread spins ahead of that event until the host has queued everything. It gives
// up after HOLD_S: a call that waits for the stream, or fills its queue, is only delayed.
#include "backends/cuda/timer.h"

#include "support/clock.h"

const char cuda_hold_ptx[] =
    ".version 6.0\n"
    ".target sm_30\n"
    ".address_size 64\n"
    ".visible .entry hold_stream(.param .u64 flag_at, .param .u32 ticket,\n"
    "                            .param .u64 most_cycles) {\n"
    "    .reg .pred %waiting;\n"
    "    .reg .u32 %ticket, %flag;\n"
    "    .reg .u64 %at, %most, %start, %cycles;\n"
    "    ld.param.u64 %at, [flag_at];\n"
    "    ld.param.u32 %ticket, [ticket];\n"
    "    ld.param.u64 %most, [most_cycles];\n"
    "    cvta.to.global.u64 %at, %at;\n"
    "    mov.u64 %start, %clock64;\n"
    "AGAIN:\n"
    "    ld.volatile.global.u32 %flag, [%at];\n"
    "    mov.u64 %cycles, %clock64;\n"
    "    sub.u64 %cycles, %cycles, %start;\n"
    "    setp.lt.u64 %waiting, %cycles, %most;\n"
    "    setp.ne.and.u32 %waiting, %flag, %ticket, %waiting;\n"
    "    @%waiting bra AGAIN;\n"
    "    ret;\n"
    "}\n";

static bool load_hold(CudaTimer *timer) {
    void *flag = NULL;
    CUmodule module = NULL;
    if (cuda.cuMemHostAlloc(&flag, sizeof timer->ticket, NV_CU_MEMHOSTALLOC_DEVICEMAP) !=
        NV_CUDA_SUCCESS) {
        return false;
    }
    timer->flag = flag;
    *(uint32_t *)flag = timer->ticket;
    if (cuda.cuMemHostGetDevicePointer_v2(&timer->flag_on_device, flag, 0) != NV_CUDA_SUCCESS ||
        cuda.cuModuleLoadData(&module, cuda_hold_ptx) != NV_CUDA_SUCCESS) {
        return false;
    }
    timer->module = module;
    return cuda.cuModuleGetFunction(&timer->hold, module, "hold_stream") == NV_CUDA_SUCCESS;
}

bool cuda_timer_open(Device *device, Error *error) {
    static const char what[] = "creating an event";
    CudaTimer *timer = &cuda_of(device)->timer;
    if (!cuda_check(cuda.cuEventCreate(&timer->start, NV_CU_EVENT_DEFAULT), what, error) ||
        !cuda_check(cuda.cuEventCreate(&timer->end, NV_CU_EVENT_DEFAULT), what, error)) {
        return false;
    }
    if (!load_hold(timer)) {
        timer->hold = NULL;
    }
    return true;
}

// Nothing can be done about a failure here, and a ruined context fails every call.
void cuda_timer_close(Device *device) {
    const CudaTimer *timer = &cuda_of(device)->timer;
    if (timer->module) {
        (void)cuda.cuModuleUnload(timer->module);
    }
    if (timer->flag) {
        (void)cuda.cuMemFreeHost(timer->flag);
    }
    if (timer->start) {
        (void)cuda.cuEventDestroy_v2(timer->start);
    }
    if (timer->end) {
        (void)cuda.cuEventDestroy_v2(timer->end);
    }
}

static bool hold(CudaDevice *state, Error *error) {
    CudaTimer *timer = &state->timer;
    uint64_t most_cycles = (uint64_t)(HOLD_S * 1e3 * (double)state->card.clock_khz);
    void *parameters[] = {&timer->flag_on_device, &timer->ticket, &most_cycles};
    timer->ticket++;
    return cuda_check(
        cuda.cuLaunchKernel(timer->hold, 1, 1, 1, 1, 1, 1, 0, state->stream, parameters, NULL),
        "holding the stream", error);
}

bool cuda_start_timer(Device *device, Error *error) {
    CudaDevice *state = cuda_of(device);
    const bool is_idle = cuda_wait(device, error);
    state->timer.start_s = clock_seconds();
    return is_idle && (!state->timer.hold || hold(state, error)) &&
           cuda_check(cuda.cuEventRecord(state->timer.start, state->stream), "starting the timer",
                      error);
}

bool cuda_stop_timer(Device *device, double *seconds, Error *error) {
    const CudaDevice *state = cuda_of(device);
    const CudaTimer *timer = &state->timer;
    const unsigned recorded = cuda.cuEventRecord(timer->end, state->stream);
    const double queueing_s = clock_seconds() - timer->start_s;
    // The first event has happened only if nothing holds it back any more.
    const bool has_started = cuda.cuEventQuery(timer->start) == NV_CUDA_SUCCESS;
    if (timer->hold) {
        __atomic_store_n((uint32_t *)timer->flag, timer->ticket, __ATOMIC_SEQ_CST);
    }
    float milliseconds = 0;
    if (!cuda_wait(device, error) || !cuda_check(recorded, "stopping the timer", error) ||
        !cuda_check(cuda.cuEventElapsedTime(&milliseconds, timer->start, timer->end),
                    "reading the timer", error)) {
        return false;
    }
    *seconds = milliseconds / 1e3;
    if (has_started) {
        device_count_late(device, queueing_s - (timer->hold ? HOLD_S : 0), *seconds);
    }
    return true;
}
