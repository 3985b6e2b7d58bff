#include "context.h"

#include "rules.h"
#include "support/clock.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOST_LATENCY_S 1e-3

enum {
    QUEUE_DEPTH = 1024 // beyond which the host waits for room
};

typedef struct Queued {
    struct Queued *next;
    CUstream lane;
    double queued_s;
    Work work;
    max_align_t arguments[];
} Queued;

// The NULL stream and the blocking ones make one lane; every other stream is a lane of its own.
static CUstream lane_of(CUstream stream) {
    return stream && !stream->is_blocking ? stream : NULL;
}

static CUresult run_or_fail(const Context *context, Queued *queued) {
    const bool is_struck = queued->work.kind != WORK_CHORE && context->marked_buffers > 0;
    switch (is_struck ? fault() : FAULT_NONE) {
    case FAULT_WATCHDOG:
        return CUDA_ERROR_LAUNCH_TIMEOUT;
    case FAULT_RUINED:
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    case FAULT_CRASH:
        (void)raise(SIGKILL);
        return CUDA_ERROR_UNKNOWN;
    default:
        return queued->work.run(queued->arguments);
    }
}

static void perform(Context *context, Queued *queued) {
    const double start = clock_seconds();
    const double rate = fault() == FAULT_SLOW_CARD ? STAND_IN_FLOPS / 300 : STAND_IN_FLOPS;
    context->clock_s = fmax(context->clock_s, queued->queued_s);
    context->ruin = run_or_fail(context, queued);
    context->clock_s +=
        queued->work.kind == WORK_KERNEL ? clock_seconds() - start : queued->work.flops / rate;
    if (context->ruin) {
        objects_forgive_leaks();
    }
}

// Runs the first piece in a lane, and takes it off the queue. False if there is none.
static bool step(Context *context, CUstream lane) {
    Queued *before = NULL;
    Queued *queued = context->first;
    for (; queued && queued->lane != lane; queued = queued->next) {
        before = queued;
    }
    if (!queued) {
        return false;
    }
    *(before ? &before->next : &context->first) = queued->next;
    context->last = queued->next ? context->last : before;
    context->queued--;
    if (!context->ruin) {
        perform(context, queued);
    }
    context->host_s = fmax(context->host_s, context->clock_s);
    free(queued);
    return true;
}

void work_queue(CUstream stream, Work work) {
    Context *context = context_current();
    if (context->queued == QUEUE_DEPTH) {
        (void)step(context, context->first->lane);
    }
    Queued *queued = malloc(sizeof *queued + work.bytes);
    if (!queued) {
        abort();
    }
    context->host_s += HOST_LATENCY_S;
    if (fault() == FAULT_SLOW_HOST) {
        (void)usleep((useconds_t)(1e6 * HOST_LATENCY_S));
    }
    *queued = (Queued){.lane = lane_of(stream), .queued_s = context->host_s, .work = work};
    memcpy(queued->arguments, work.arguments, work.bytes);
    *(context->last ? &context->last->next : &context->first) = queued;
    context->last = queued;
    context->queued++;
}

CUresult work_wait(CUstream stream) {
    Context *context = context_current();
    while (step(context, lane_of(stream))) {
    }
    return context->ruin;
}

CUresult work_wait_for_all(void) {
    Context *context = context_current();
    while (context->first) {
        (void)step(context, context->first->lane);
    }
    return context->ruin;
}
