#include "history/time_change.h"

#include <math.h>
#include <stdlib.h>

// The next run may be slower than any so far: by half as much again as the slowest was.
#define NOISE_REACH 1.5
// What neighbours do to the fastest sample, where too few runs can tell.
#define SHARED_MACHINE_NOISE 1.3
// Within a chiplet the latency varies by half, and between two it is five times as long.
#define OTHER_PLACEMENT 2.5
#define SHORT_CALL_LATENCIES 500
#define BANDWIDTH_BOUND_FLOPS_PER_BYTE 8

enum {
    RUNS_THAT_SHOW_NOISE = 5
};

double time_by(Measure measure, const Row *row) {
    const Result *result = &row->result;
    if (result->outcome.status != STATUS_OK || result->arithmetic == ARITHMETIC_EMULATED) {
        return NAN;
    }
    return result->timing.median_s * (measure == MEASURE_FASTEST ? result->fastest_share : 1);
}

TimedRuns timed_runs(Measure measure, const Reading *past, size_t count) {
    size_t first = count;
    for (size_t found = 0; first > 0 && found < LONGEST_SERIES;) {
        found += !isnan(time_by(measure, past[--first].row));
    }
    TimedRuns runs = {.measure = measure};
    for (size_t i = first; i < count; i++) {
        const double time_s = time_by(measure, past[i].row);
        if (!isnan(time_s)) {
            runs.rows[runs.times.count] = past[i].row;
            runs.times.values[runs.times.count++] = time_s;
        }
    }
    return runs;
}

double usual_time(const double *times, size_t count) {
    double fastest = NAN; // fmin passes over a NaN
    double second = NAN;
    for (size_t i = 0; i < count; i++) {
        second = i > 0 ? fmin(second, fmax(fastest, times[i])) : NAN;
        fastest = fmin(fastest, times[i]);
    }
    return count > 2 ? second : fastest;
}

static bool cores_lay_otherwise(const Row *row, const Row *now) {
    const double ratio = now->result.core_latency_s / row->result.core_latency_s;
    return ratio > OTHER_PLACEMENT || ratio < 1 / OTHER_PLACEMENT;
}

// Far apart, threads wait longer for each other, which shows in QR's many steps and in short calls.
// Close together, they share one cache and one link to memory.
static bool move_may_slow(const Row *from, const Row *to) {
    const Shape *shape = &from->subject.problem.shape;
    const double latency_s = to->result.core_latency_s;
    if (latency_s < from->result.core_latency_s) {
        return shape_flops(shape) < BANDWIDTH_BOUND_FLOPS_PER_BYTE * row_bytes(from);
    }
    return shape->workload == WORKLOAD_QR ||
           from->result.timing.median_s < SHORT_CALL_LATENCIES * latency_s;
}

// The runs that a new one is set against.
typedef struct {
    size_t count;
    double usual_s, fastest_s, slowest_s;
    bool cores_moved; // none of them had its processors placed as the new run has
} Level;

static Level level_of(const TimedRuns *runs, const Row *now) {
    const size_t end = runs->times.count;
    const size_t first = max_size(steps_find(&runs->times, DEFAULT_THRESHOLD).latest,
                                  end - min_size(end, RECENT_RUNS));
    Level level = {.fastest_s = NAN, .slowest_s = NAN, .cores_moved = first < end};
    for (size_t i = first; i < end; i++) {
        level.cores_moved &= cores_lay_otherwise(runs->rows[i], now);
    }
    double times[RECENT_RUNS] = {0};
    for (size_t i = first; i < end; i++) {
        if (level.cores_moved || !cores_lay_otherwise(runs->rows[i], now)) {
            times[level.count++] = runs->times.values[i];
        }
    }
    level.usual_s = usual_time(times, level.count);
    for (size_t i = 0; i < level.count; i++) {
        level.fastest_s = fmin(level.fastest_s, times[i]);
        if (times[i] < MOST_NOISE * level.usual_s) {
            level.slowest_s = fmax(level.slowest_s, times[i]);
        }
    }
    return level;
}

// A modelled row's interval is the model's doubt, which is the same in every run.
static bool samples_scatter(const Row *row) {
    const Timing *timing = &row->result.timing;
    return row->source == SOURCE_MEASURED && timing->high_s > DEFAULT_THRESHOLD * timing->low_s;
}

static bool runs_on_host(const Row *row) {
    return row->threads >= 1;
}

// A row that its new placement favours has an allowance already.
static double least_noise(const Level *level, const Row *last, const Row *now) {
    if (level->cores_moved) {
        return move_may_slow(now, last) ? 1 : SHARED_MACHINE_NOISE;
    }
    const bool is_shared = runs_on_host(last) || samples_scatter(now);
    return is_shared && level->count < RUNS_THAT_SHOW_NOISE ? SHARED_MACHINE_NOISE : 1;
}

static TimeChange change_from(const Level *level, Measure measure, const Row *now, double threshold,
                              double noise) {
    const double reach = 1 + NOISE_REACH * (level->slowest_s / level->usual_s - 1);
    TimeChange change = {.measure = measure,
                         .old_s = level->usual_s,
                         .new_s = time_by(measure, now),
                         .limit =
                             fmin(fmax(reach * threshold, noise), fmax(MOST_NOISE, threshold))};
    change.ratio = change.new_s / change.old_s;
    change.is_slower = change.ratio > change.limit;
    change.is_faster = change.new_s * fmax(threshold, noise) < level->fastest_s;
    return change;
}

// Neighbours move medians at will, so these speak only where all of them have been steady.
static TimeChange change_of_steady_medians(const TimedRuns *medians, const Row *now,
                                           double threshold) {
    const Level level = level_of(medians, now);
    if (level.count < RUNS_THAT_SHOW_NOISE || level.cores_moved ||
        level.slowest_s > DEFAULT_THRESHOLD * level.usual_s) {
        return (TimeChange){.is_slower = false};
    }
    if (!runs_on_host(now)) {
        return change_from(&level, MEASURE_MEDIAN, now, threshold, 1);
    }
    return samples_scatter(now) ? (TimeChange){.is_slower = false}
                                : change_from(&level, MEASURE_MEDIAN, now, threshold, MOST_NOISE);
}

TimeChange time_change_of(const Reading *past, size_t count, const Row *now, double threshold) {
    const Row absent = {.result = result_empty()};
    now = now ? now : &absent;
    const TimedRuns fastest = timed_runs(MEASURE_FASTEST, past, count);
    const TimedRuns medians = timed_runs(MEASURE_MEDIAN, past, count);
    const bool has_only_median =
        !isnan(now->result.timing.median_s) && isnan(now->result.fastest_share);
    const TimedRuns *runs = fastest.times.count == 0 || has_only_median ? &medians : &fastest;
    if (runs->times.count == 0) {
        return (TimeChange){
            .old_s = NAN, .new_s = time_by(MEASURE_FASTEST, now), .ratio = NAN, .limit = NAN};
    }
    const Level level = level_of(runs, now);
    const Row *last = runs->rows[runs->times.count - 1];
    const TimeChange change =
        change_from(&level, runs->measure, now, threshold, least_noise(&level, last, now));
    if (!change.is_slower) {
        const TimeChange of_medians = change_of_steady_medians(&medians, now, threshold);
        return of_medians.is_slower ? of_medians : change;
    }
    if (!level.cores_moved || !move_may_slow(last, now)) {
        return change;
    }
    TimeChange widest = change_from(&level, runs->measure, now, threshold, MOST_NOISE);
    widest.is_excused = !widest.is_slower;
    return widest;
}
