// The CPU and OpenCL, with one case really slowed: the device stalls after its work, inside the
// timed stretch, for half as long again. SLOW_SHAPE names the case, or is "all".
// With STALL_AT_FIRST, the first few timings take a millisecond, as on a machine that is busy.
// With SLOW_ONCE=FILE, the worker that creates that file reports times that are far too long.
#include "backends/registry.h"

#include "backends/cpu/cpu.h"
#include "core/shape.h"
#include "support/clock.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SLOWDOWN 1.5
#define SLOWDOWN_ONCE 1e6

enum {
    BACKENDS = 2,
    FIRST_FEW = 12
};

static const Backend *const honest[BACKENDS] = {&cpu_backend, &opencl_backend};
static Backend slowed[BACKENDS];
static Implementation builtins[BACKENDS];
static const Implementation *implementations[BACKENDS][2];
static Routine routines[BACKENDS][WORKLOAD_COUNT];

const Backend *const backends[] = {&slowed[0], &slowed[1], NULL};

static Shape victim;
static bool has_victim, slows_all;
static bool victim_ran;

static const Backend *honest_backend(const Device *device) {
    return honest[device->backend - slowed];
}

static const Routine *honest_routine(const Job *job) {
    return honest_backend(job->device)->implementations[0]->routines[job->shape.workload];
}

static bool run(Job *job, Error *error) {
    victim_ran = slows_all || (has_victim && shape_compare(&job->shape, &victim) == 0);
    return honest_routine(job)->run(job, error);
}

static bool start_timer(Device *device, Error *error) {
    const bool ok = honest_backend(device)->start_timer(device, error);
    victim_ran = false;
    return ok;
}

static bool is_the_slow_worker(void) {
    static bool is_known, is_slow;
    const char *marker = getenv("SLOW_ONCE");
    if (!is_known && marker) {
        is_slow = open(marker, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) >= 0;
    }
    is_known = true;
    return is_slow;
}

// OpenCL's timer sees only its commands, so the stall is added to what it gives.
static bool stop_timer(Device *device, double *seconds, Error *error) {
    static size_t timings;
    if (++timings <= FIRST_FEW && getenv("STALL_AT_FIRST")) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    const bool ok = honest_backend(device)->stop_timer(device, seconds, error);
    if (ok && victim_ran) {
        const double stopped_s = clock_seconds();
        while (clock_seconds() - stopped_s < (SLOWDOWN - 1) * *seconds) {
        }
        *seconds += clock_seconds() - stopped_s;
    }
    *seconds *= is_the_slow_worker() ? SLOWDOWN_ONCE : 1;
    return ok;
}

// The gate has no use for the peaks, and a study makes many runs.
static bool skip_gbps(Device *device, double *rate, Error *error) {
    (void)device, (void)error;
    *rate = NAN;
    return true;
}

static bool skip_gflops(Device *device, Precision precision, double *rate, Error *error) {
    (void)precision;
    return skip_gbps(device, rate, error);
}

__attribute__((constructor)) static void build_backends(void) {
    const char *shape = getenv("SLOW_SHAPE");
    slows_all = shape && strcmp(shape, "all") == 0;
    for (Workload workload = 0; shape && !has_victim && workload < WORKLOAD_COUNT; workload++) {
        Error unused;
        has_victim = shape_parse(workload, shape, &victim, &unused);
    }
    for (size_t i = 0; i < BACKENDS; i++) {
        builtins[i] = *honest[i]->implementations[0];
        for (Workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
            routines[i][workload] = *builtins[i].routines[workload];
            routines[i][workload].run = run;
            builtins[i].routines[workload] = &routines[i][workload];
        }
        implementations[i][0] = &builtins[i];
        slowed[i] = *honest[i];
        slowed[i].implementations = implementations[i];
        slowed[i].start_timer = start_timer;
        slowed[i].stop_timer = stop_timer;
        slowed[i].measure_gflops = skip_gflops;
        slowed[i].measure_gbps = skip_gbps;
        slowed[i].measure_launch = NULL;
    }
}
