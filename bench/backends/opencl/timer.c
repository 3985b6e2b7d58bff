// A timing runs from the end of a time stamp to the end of the last command. The queue is in order,
// so that covers every kernel of a library's call, whose own event tells only of its last one.
//
// A time stamp is a small fill, since markers have no true times on NVIDIA's and Intel's drivers.
// It is held back until the host has queued everything. A second thread ends that hold, after
// HOLD_S at the latest, so that a call which waits for the queue is only delayed.
#include "backends/opencl/timer.h"

#include "support/clock.h"

#define PAUSE_NS 2000000L    // between the two time stamps that test the device's clock
#define CLOCK_TOLERANCE 1.25 // wrong ones are off by far more

// `hold` may be NULL.
static bool stamp_time(OpenclDevice *state, cl_event hold, cl_event *stamp, Error *error) {
    const uint32_t zero = 0;
    return opencl_check(opencl.clEnqueueFillBuffer(state->queue, state->timer.word, &zero,
                                                   sizeof zero, 0, sizeof zero, hold ? 1 : 0,
                                                   hold ? &hold : NULL, stamp),
                        "starting the timer", error);
}

// The device's clock at some moment between two of the host's.
typedef struct {
    double before_s, after_s;
    uint64_t device_ns;
} ClockReading;

static bool read_clocks(Device *device, ClockReading *reading, Error *error) {
    cl_event stamp = NULL;
    reading->before_s = clock_seconds();
    const bool ok = stamp_time(opencl_of(device), NULL, &stamp, error) &&
                    opencl_watch(device, stamp, error) && opencl_wait(device, error);
    reading->after_s = clock_seconds();
    reading->device_ns = opencl_of(device)->last_end_ns;
    return ok;
}

static double seconds_between(uint64_t start_ns, uint64_t end_ns) {
    return 1e-9 * (double)(int64_t)(end_ns - start_ns);
}

// Some drivers give zeros for times, or count in other units.
static bool test_clock(Device *device, Error *error) {
    ClockReading first;
    ClockReading second;
    // The very first may have to compile the fill.
    if (!read_clocks(device, &second, error) || !read_clocks(device, &first, error)) {
        return false;
    }
    (void)nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL); // any length will do
    if (!read_clocks(device, &second, error)) {
        return false;
    }
    const double seconds = seconds_between(first.device_ns, second.device_ns);
    opencl_of(device)->timer.uses_host_clock =
        seconds * CLOCK_TOLERANCE < second.before_s - first.after_s ||
        seconds > CLOCK_TOLERANCE * (second.after_s - first.before_s);
    return true;
}

bool opencl_timer_open(Device *device, Error *error) {
    OpenclDevice *state = opencl_of(device);
    int32_t code;
    state->timer.word =
        opencl.clCreateBuffer(state->context, OCL_MEM_READ_WRITE, sizeof(uint32_t), NULL, &code);
    return opencl_check(code, "allocating a buffer", error) && test_clock(device, error);
}

static void *release_hold(void *argument) {
    OpenclTimer *timer = argument;
    (void)side_thread_nap(&timer->releaser, HOLD_S);
    // It fails only for an event that is not a user's, or was set before.
    (void)opencl.clSetUserEventStatus(timer->hold, OCL_COMPLETE);
    return NULL;
}

// Of the last timing, which a failure may have left running.
static void clear(OpenclTimer *timer) {
    side_thread_end(&timer->releaser);
    if (timer->start) {
        (void)opencl.clReleaseEvent(timer->start);
    }
    if (timer->hold) {
        (void)opencl.clReleaseEvent(timer->hold);
    }
    timer->start = timer->hold = NULL;
}

void opencl_timer_close(Device *device) {
    OpenclTimer *timer = &opencl_of(device)->timer;
    clear(timer);
    if (timer->word) {
        (void)opencl.clReleaseMemObject(timer->word);
    }
}

static bool begin_hold(OpenclDevice *state, Error *error) {
    OpenclTimer *timer = &state->timer;
    int32_t code;
    timer->hold = opencl.clCreateUserEvent(state->context, &code);
    return opencl_check(code, "holding the queue", error) &&
           side_thread_start(&timer->releaser, release_hold, timer, error);
}

bool opencl_start_timer(Device *device, Error *error) {
    OpenclDevice *state = opencl_of(device);
    OpenclTimer *timer = &state->timer;
    clear(timer);
    if (!opencl_wait(device, error)) {
        return false;
    }
    timer->start_s = clock_seconds();
    return timer->uses_host_clock ||
           (begin_hold(state, error) && stamp_time(state, timer->hold, &timer->start, error));
}

bool opencl_stop_timer(Device *device, double *seconds, Error *error) {
    OpenclDevice *state = opencl_of(device);
    OpenclTimer *timer = &state->timer;
    const double queueing_s = clock_seconds() - timer->start_s;
    side_thread_end(&timer->releaser);
    if (!opencl_wait(device, error)) {
        return false;
    }
    if (timer->uses_host_clock) {
        *seconds = clock_seconds() - timer->start_s;
    } else {
        *seconds = seconds_between(opencl_end_ns(timer->start), state->last_end_ns);
        device_count_late(device, queueing_s - HOLD_S, *seconds);
    }
    return true;
}
