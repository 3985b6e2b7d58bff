#include "run/worker/admission.h"

#include "process/channel.h"
#include "support/host.h"
#include "support/text.h"

#include <math.h>

// Stacks, staging buffers and a library's own needs.
#define HOST_RESERVE (32 * MIB)

// The first probe takes a fraction of a second on the slowest device that we know.
#define FIRST_PROBE_FLOPS 0x1p24
#define PROBE_GROWTH 4
// A shorter probe is mostly launch cost, and would make a fast device look slow.
#define TRUSTED_PROBE_S 0.02

// The checks, the real call, and the fewest samples with their untimed calls.
enum {
    CALLS_PER_ROW = MOST_TEST_PROBLEMS + FEWEST_SAMPLES + 2
};

size_t admission_free_bytes(Device *device, const Problem *problem) {
    const size_t host = host_free_bytes();
    const size_t taken = HOST_RESERVE + test_set_host_bytes(problem);
    if (host < taken) {
        return 0;
    }
    return min_size(device->backend->free_bytes(device),
                    device->info.shares_host_memory ? host - taken : SIZE_MAX);
}

bool admission_fits(const Job *job, size_t free_bytes, Error *error) {
    const Footprint footprint = buffers_footprint(job);
    if (footprint.total > free_bytes) {
        return fail_because(
            error, REASON_TOO_LARGE,
            "it needs %s, and free memory and its limits leave %s beside the program",
            text_bytes((double)footprint.total).text, text_bytes((double)free_bytes).text);
    }
    if (footprint.largest > job->device->largest_buffer) {
        return fail_because(error, REASON_BUFFER_LIMIT,
                            "it needs a buffer of %s, and the device's limit for one is %s",
                            text_bytes((double)footprint.largest).text,
                            text_bytes((double)job->device->largest_buffer).text);
    }
    return true;
}

// The best of two calls, after one that may have had to compile or to touch fresh pages.
static bool time_shape(DeviceSession *session, const Problem *problem, Precision precision,
                       double *seconds, Error *error) {
    const Values inputs[MOST_OPERANDS] = {values_random(problem, 0), values_random(problem, 1)};
    double times[3] = {0};
    Trial trial;
    bool ok = trial_begin(&trial, session, &problem->shape, precision, error) &&
              trial_plan(&trial, session, error) && trial_allocate(&trial, error) &&
              trial_load(&trial, inputs, error);
    for (size_t i = 0; ok && i < COUNT_OF(times); i++) {
        ok = trial_time(&trial, 1, CACHE_WARM, &times[i], error);
    }
    trial_end(&trial);
    *seconds = fmin(times[1], times[2]);
    return ok;
}

bool admission_probe(DeviceSession *session, const Task *task, Precision precision, double *call_s,
                     Error *error) {
    const double flops = shape_flops(&task->problem.shape);
    const double limit_s = task->settings.max_case_s;
    double probe_flops = FIRST_PROBE_FLOPS;
    *call_s = 0;
    if (isinf(limit_s) && flops <= PROBE_GROWTH * probe_flops) {
        return true;
    }
    for (;;) {
        Problem small = task->problem;
        while (shape_flops(&small.shape) > probe_flops && shape_shrink(&small.shape)) {
        }
        double seconds = 0;
        parent_send_phase((Phase){"timing a smaller shape", TIME_PLANNING, precision, 0});
        const bool timed = time_shape(session, &small, precision, &seconds, error);
        if (!timed && error->status != STATUS_UNSUPPORTED) {
            return false;
        }
        *call_s = seconds * flops / shape_flops(&small.shape);
        if (timed && CALLS_PER_ROW * *call_s <= limit_s) {
            return true;
        }
        // A library may refuse the small shape and take the real one, so a refusal only grows it.
        if (seconds >= TRUSTED_PROBE_S || probe_flops >= flops) {
            break;
        }
        probe_flops *= PROBE_GROWTH;
    }
    if (*call_s == 0) {
        return false; // with the library's refusal
    }
    return fail_because(
        error, REASON_TOO_SLOW,
        "it would take about %s, over the limit of %s; raise --max-case-time to run it",
        text_seconds(CALLS_PER_ROW * *call_s).text, text_seconds(limit_s).text);
}
