#include "context.h"

#include "rules.h"
#include "support/clock.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOST_LATENCY_S 5e-6
#define SLOW_HOST_LATENCY_S 2e-3

enum {
    MOST_POWER_CHANGES = 1 << 12,
    QUEUE_DEPTH = 1024 // beyond which the host waits for room
};

typedef struct Queued {
    struct Queued *next;
    CUstream lane;
    double queued_s;
    Work work;
    max_align_t arguments[];
} Queued;

// The power falls to a half at the first of these times, is full again from the second, and so on.
static double power_changes_s[MOST_POWER_CHANGES];
static atomic_size_t power_change_count;
static atomic_bool is_running;

static void draw_power(bool is_half) {
    const size_t count = power_change_count;
    if (count % 2 != is_half && count < MOST_POWER_CHANGES) {
        power_changes_s[count] = clock_seconds();
        power_change_count = count + 1;
    }
}

double work_full_power_seconds(double until_s) {
    const size_t count = power_change_count;
    double seconds = until_s;
    for (size_t i = 0; i < count && power_changes_s[i] < until_s; i++) {
        seconds += (i % 2 == 0 ? -0.5 : 0.5) * (until_s - power_changes_s[i]);
    }
    return seconds;
}

bool work_is_running(void) {
    return is_running;
}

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
    const bool is_slow =
        fault() == FAULT_SLOW_CARD || fault() == FAULT_POWER_LIMIT || fault() == FAULT_NO_COUNTER;
    const double seconds = queued->work.flops / (is_slow ? STAND_IN_FLOPS / 300 : STAND_IN_FLOPS);
    context->clock_s = fmax(context->clock_s, queued->queued_s);
    if (queued->work.kind == WORK_LIBRARY) {
        draw_power(queued->work.is_half);
    }
    if (queued->work.kind == WORK_LIBRARY && fault() == FAULT_POWER_LIMIT) {
        is_running = true;
        (void)usleep((useconds_t)(1e6 * seconds));
        is_running = false;
    }
    context->ruin = run_or_fail(context, queued);
    context->clock_s += queued->work.kind == WORK_KERNEL ? clock_seconds() - start : seconds;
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
    context->host_s += fault() == FAULT_SLOW_HOST ? SLOW_HOST_LATENCY_S : HOST_LATENCY_S;
    if (fault() == FAULT_SLOW_HOST) {
        (void)usleep((useconds_t)(1e6 * SLOW_HOST_LATENCY_S));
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
