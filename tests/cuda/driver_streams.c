// The stand-in for libcuda.so.1: streams and events.
#include "context.h"
#include "rules.h"

#define EVENT "an event"

struct CUevent_st {
    Context *context;
    bool keeps_time;
    unsigned recordings, completions;
    double seconds;
};

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
    TRY(context_check());
    *phStream = object_new(STREAM, sizeof **phStream);
    **phStream = (struct CUstream_st){context_current(), !(Flags & CU_STREAM_NON_BLOCKING)};
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
    TRY(context_check_stream(hStream));
    return work_wait(hStream);
}

CUresult cuStreamDestroy(CUstream hStream) {
    TRY(object_is(STREAM, hStream) ? cuStreamSynchronize(hStream) : CUDA_ERROR_INVALID_HANDLE);
    object_free(hStream);
    return CUDA_SUCCESS;
}

static CUresult check_event(CUevent event) {
    return object_is(EVENT, event) ? context_check_owner(event->context)
                                   : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
    TRY(context_check());
    *phEvent = object_new(EVENT, sizeof **phEvent);
    (*phEvent)->context = context_current();
    (*phEvent)->keeps_time = !(Flags & CU_EVENT_DISABLE_TIMING);
    return CUDA_SUCCESS;
}

static CUresult run_recording(void *arguments) {
    CUevent event = *(CUevent *)arguments;
    event->seconds = event->context->clock_s;
    event->completions++;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    TRY(check_event(hEvent));
    TRY(context_check_stream(hStream));
    hEvent->recordings++;
    work_queue(hStream, (Work){WORK_CHORE, run_recording, &hEvent, sizeof(CUevent), .flops = 0});
    return CUDA_SUCCESS;
}

// The card has got on with its work, unless the timer's kernel still holds it.
CUresult cuEventQuery(CUevent hEvent) {
    TRY(check_event(hEvent));
    if (hEvent->context->host_s > hEvent->context->hold_until_s) {
        TRY(work_wait_for_all());
    }
    return hEvent->completions == hEvent->recordings ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static CUresult check_timed(CUevent event) {
    TRY(check_event(event));
    REQUIRE("an event that is timed keeps time and was recorded",
            event->keeps_time && event->recordings > 0, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE("an event that is timed was waited for", event->completions == event->recordings,
            CUDA_ERROR_NOT_READY);
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
    TRY(check_timed(hStart));
    TRY(check_timed(hEnd));
    *pMilliseconds = (float)(1e3 * (hEnd->seconds - hStart->seconds));
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent) {
    TRY(check_event(hEvent));
    object_free(hEvent);
    return CUDA_SUCCESS;
}
