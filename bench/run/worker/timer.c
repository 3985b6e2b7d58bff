#include "run/worker/timer.h"

#include "run/worker/conditions.h"
#include "run/worker/core_latency.h"
#include "support/clock.h"

#include <math.h>
#include <stdlib.h>

#define SAMPLE_S 1e-3 // long enough to hide the timer's cost
#define BURST_S 0.02
// Bursts lengthen in a long run, which keeps the sorting of samples between them cheap.
#define BURST_SHARE (1.0 / 16)
#define PHASE_S 0.1 // each announcement wakes the supervisor, so they are kept rare
#define LEAST_MAX_TIME_FOR_ENERGY_S 0.25 // whoever asks for less is in a hurry

enum {
    BURST_SAMPLES = FEWEST_SAMPLES / 2
};

typedef struct {
    TimedTrial timed_trial;
    size_t calls; // in one sample
    double *seconds;
    size_t count;
    double wall_s;
    double fastest_s;
    double briefest_s; // the least wall time of a sample
    Timing timing;
} Lane;

static void announce(const Lane *lane, const Listener *listener) {
    const TimedTrial *timed_trial = &lane->timed_trial;
    listener->phase(listener->context,
                    (Phase){STEP_TIMING, timed_trial->trial->job.precision, timed_trial->call_s});
}

static bool calibrate(Lane *lane, Cache cache, Error *error) {
    lane->calls = 1;
    while (lane->timed_trial.call_s < 10 * SAMPLE_S) {
        // The shorter of two, so that one interruption cannot end the search early.
        double wall_s = INFINITY;
        for (size_t attempt = 0; attempt < 2; attempt++) {
            const double start = clock_seconds();
            double seconds = 0;
            if (!trial_time(lane->timed_trial.trial, lane->calls, cache, &seconds, error)) {
                return false;
            }
            wall_s = fmin(wall_s, clock_seconds() - start);
        }
        if (wall_s >= SAMPLE_S / 2) {
            break;
        }
        lane->calls *= 2;
    }
    return true;
}

static bool take_sample(Lane *lane, Cache cache, Error *error) {
    double *seconds = grow(lane->seconds, lane->count, sizeof *seconds, error);
    if (!seconds) {
        return false;
    }
    lane->seconds = seconds;
    double *sample = &seconds[lane->count++];
    const double start = clock_seconds();
    if (!trial_time(lane->timed_trial.trial, lane->calls, cache, sample, error)) {
        return false;
    }
    lane->briefest_s = fmin(lane->briefest_s, clock_seconds() - start);
    lane->fastest_s = fmin(lane->fastest_s, *sample);
    return *sample > 0 || fail(error, "the device's timer gave %g s for a call", *sample);
}

static bool take_burst(Lane *lane, const RunSettings *method, const Listener *listener,
                       Error *error) {
    const double length_s = fmin(fmax(BURST_S, BURST_SHARE * lane->wall_s), method->rule.max_s / 2);
    const double start = clock_seconds();
    double announced = start;
    double untimed_s = 0;
    if (!trial_time(lane->timed_trial.trial, 1, CACHE_WARM, &untimed_s, error)) {
        return false;
    }
    for (size_t taken = 0; taken < BURST_SAMPLES || clock_seconds() - start < length_s; taken++) {
        if (clock_seconds() - announced > PHASE_S) {
            announce(lane, listener);
            announced = clock_seconds();
        }
        if (!take_sample(lane, method->cache, error)) {
            return false;
        }
    }
    lane->wall_s += clock_seconds() - start;
    return true;
}

// Interruptions can end the calibration early after all, and the timer's cost then passes for the
// call's. A sample that is much too brief shows it, and those taken so far are dropped.
static bool take_sound_burst(Lane *lane, const RunSettings *method, const Listener *listener,
                             Error *error) {
    while (take_burst(lane, method, listener, error)) {
        if (lane->briefest_s >= SAMPLE_S / 5) {
            return true;
        }
        lane->calls *= lane->briefest_s < SAMPLE_S / 32 ? 16 : 4;
        lane->count = 0;
        lane->wall_s = 0;
        lane->briefest_s = lane->fastest_s = INFINITY;
    }
    return false;
}

// On a busy machine the measurement may fail, and the one before it is then the best there is.
static void observe_cores(Result *result) {
    const double latency_s = core_latency_measure();
    result->core_latency_s = isnan(latency_s) ? result->core_latency_s : latency_s;
}

static bool take_turn(Lane *lane, const RunSettings *method, const Listener *listener,
                      Error *error) {
    const Trial *trial = lane->timed_trial.trial;
    const double fastest_before_s = lane->fastest_s;
    announce(lane, listener);
    if ((lane->calls == 0 && !calibrate(lane, method->cache, error)) ||
        !take_sound_burst(lane, method, listener, error) ||
        !buffers_check_guards(&trial->job, &trial->buffers, error)) {
        return false;
    }
    if (lane->fastest_s != fastest_before_s && trial->job.device->threads > 1) {
        observe_cores(lane->timed_trial.result);
    }
    conditions_observe(trial->job.device, &lane->timed_trial.result->conditions);
    double *scratch = allocate(lane->count, sizeof *scratch, error);
    if (!scratch) {
        return false;
    }
    lane->timing = sampler_assess(lane->seconds, lane->count, lane->wall_s, method->rule, scratch);
    free(scratch);
    return true;
}

// One that could stop goes on beside the others, up to its greatest time, so that all of them
// sample the same stretch of the machine's life.
static bool take_turns(Lane *lanes, size_t count, const RunSettings *method,
                       const Listener *listener) {
    for (bool finished = false; !finished;) {
        finished = true;
        for (Lane *lane = lanes; lane < lanes + count; lane++) {
            Error error;
            if (lane->timing.stop != STOP_NONE && lane->wall_s >= method->rule.max_s) {
                continue;
            }
            if (!take_turn(lane, method, listener, &error)) {
                lane->timed_trial.result->outcome = error;
                return false;
            }
            finished &= lane->timing.stop != STOP_NONE;
        }
    }
    return true;
}

static void record(const Lane *lane, StopRule rule) {
    Result *result = lane->timed_trial.result;
    result->timing = lane->timing;
    result->fastest_share = lane->fastest_s / lane->timing.median_s;
    result->min_time_s = rule.min_s;
    result->max_time_s = rule.max_s;
}

static bool measure_energy(const Lane *lane, const Listener *listener) {
    Result *result = lane->timed_trial.result;
    double power_w = NAN;
    Error error;
    announce(lane, listener);
    if (!conditions_measure_power(lane->timed_trial.trial, lane->timing.median_s, &power_w,
                                  &error)) {
        result->outcome = error;
        return false;
    }
    result->conditions.energy_j = power_w * lane->timing.median_s;
    return true;
}

bool timer_race(const TimedTrial *timed_trials, size_t count, const RunSettings *method,
                const Listener *listener) {
    Lane lanes[PRECISION_COUNT];
    for (size_t i = 0; i < count; i++) {
        lanes[i] =
            (Lane){.timed_trial = timed_trials[i], .fastest_s = INFINITY, .briefest_s = INFINITY};
    }
    const bool with_energy =
        method->cache == CACHE_WARM && method->rule.max_s >= LEAST_MAX_TIME_FOR_ENERGY_S;
    bool ok = take_turns(lanes, count, method, listener);
    for (size_t i = 0; ok && with_energy && i < count; i++) {
        ok = measure_energy(&lanes[i], listener);
    }
    for (size_t i = 0; i < count; i++) {
        if (ok) {
            record(&lanes[i], method->rule);
        }
        free(lanes[i].seconds);
    }
    return ok;
}
