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
    FEWEST_RUNS_FOR_NOISE = 5,
    MOST_RUNS_FOR_NOISE = 2 * RECENT_RUNS
};

double time_by(TimeMeasure measure, const Row *row) {
    const Result *result = &row->result;
    if (result->outcome.status != STATUS_OK || result->arithmetic == ARITHMETIC_EMULATED) {
        return NAN;
    }
    return result->timing.median_s * (measure == MEASURE_FASTEST ? result->fastest_share : 1);
}

static void add_run(TimedRuns *runs, PastRow run) {
    runs->past[runs->times.count] = run;
    runs->times.values[runs->times.count++] = time_by(runs->measure, run.row);
}

TimedRuns timed_runs(TimeMeasure measure, const PastRow *past, size_t count) {
    size_t first = count;
    for (size_t found = 0; first > 0 && found < LONGEST_SERIES;) {
        found += !isnan(time_by(measure, past[--first].row));
    }
    TimedRuns runs = {.measure = measure};
    for (size_t i = first; i < count; i++) {
        if (!isnan(time_by(measure, past[i].row))) {
            add_run(&runs, past[i]);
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

// Far apart, threads wait longer for each other, which shows in short calls and in the many steps
// of a factorisation. Close together, they share one cache and one link to memory.
static bool move_may_slow(const Row *from, const Row *to) {
    const Shape *shape = &from->subject.problem.shape;
    const double latency_s = to->result.core_latency_s;
    if (latency_s < from->result.core_latency_s) {
        return shape_flops(shape) < BANDWIDTH_BOUND_FLOPS_PER_BYTE * row_bytes(from);
    }
    return !workloads[shape->workload]->is_product ||
           from->result.timing.median_s < SHORT_CALL_LATENCIES * latency_s;
}

static bool placement_differs(const Row *row, const Row *now) {
    const double ratio = now->result.core_latency_s / row->result.core_latency_s;
    return ratio > OTHER_PLACEMENT || ratio < 1 / OTHER_PLACEMENT;
}

TimedRuns timed_runs_placed_like(const TimedRuns *runs, const Row *row) {
    TimedRuns others = {.measure = runs->measure};
    for (size_t i = 0; i < runs->times.count; i++) {
        if (placement_differs(runs->past[i].row, row)) {
            add_run(&others, runs->past[i]);
        }
    }
    // A step that only the others have seen has outdated the earlier runs of this placement too.
    const size_t step = steps_find(&others.times, DEFAULT_THRESHOLD).latest;
    TimedRuns alike = {.measure = runs->measure};
    for (size_t i = 0; i < runs->times.count; i++) {
        const PastRow run = runs->past[i];
        if (step > 0 && run.row == others.past[step].row) {
            alike.times.count = 0;
        } else if (!placement_differs(run.row, row)) {
            add_run(&alike, run);
        }
    }
    return alike;
}

// What a new run is set against.
typedef struct {
    size_t count;              // of the recent runs
    double usual_s, fastest_s; // of those since the last step
    double spread;             // the slowest recent run over the usual time of its own level
    bool cores_moved;          // no run had its processors placed as the new run has
} BaselineLevel;

static BaselineLevel level_of(const TimedRuns *all, const Row *now) {
    const TimedRuns alike = timed_runs_placed_like(all, now);
    const RunSeries *series = alike.times.count > 0 ? &alike.times : &all->times;
    const SeriesSteps steps = steps_find(series, DEFAULT_THRESHOLD);
    const double *times = series->values;
    const size_t recent = series->count - min_size(series->count, RECENT_RUNS);
    const size_t first = max_size(recent, steps.latest);
    BaselineLevel level = {.count = min_size(series->count, MOST_RUNS_FOR_NOISE),
                           .usual_s = usual_time(times + first, series->count - first),
                           .fastest_s = INFINITY,
                           .spread = 1,
                           .cores_moved = alike.times.count == 0};
    for (size_t i = first; i < series->count; i++) {
        level.fastest_s = fmin(level.fastest_s, times[i]);
    }
    // A level at a time, and ten runs at most, so that no gain or drift passes for noise.
    for (size_t start = series->count - level.count, end = start + 1; start < series->count;
         end++) {
        if (end < series->count && end != recent && !steps.starts_level[end]) {
            continue;
        }
        const double usual_s = fmax(usual_time(times + start, end - start), level.usual_s);
        for (; start < end; start++) {
            const double ratio = times[start] / usual_s;
            level.spread = ratio < MOST_NOISE ? fmax(level.spread, ratio) : level.spread;
        }
    }
    return level;
}

// A modelled row's interval is the model's uncertainty, which is the same in every run.
static bool samples_scatter(const Row *row) {
    const Timing *timing = &row->result.timing;
    return row->source == SOURCE_MEASURED && timing->high_s > DEFAULT_THRESHOLD * timing->low_s;
}

static bool runs_on_host(const Row *row) {
    return row->threads >= 1;
}

// A row that its new placement favours has an allowance already.
static double least_noise(const BaselineLevel *level, const Row *last, const Row *now) {
    if (level->cores_moved && move_may_slow(last, now)) {
        return MOST_NOISE;
    }
    if (level->cores_moved) {
        return move_may_slow(now, last) ? 1 : SHARED_MACHINE_NOISE;
    }
    const bool is_shared = runs_on_host(last) || samples_scatter(now);
    return is_shared && level->count < FEWEST_RUNS_FOR_NOISE ? SHARED_MACHINE_NOISE : 1;
}

static TimeChange change_from(const BaselineLevel *level, TimeMeasure measure, const Row *now,
                              double threshold, double noise) {
    const double reach = 1 + NOISE_REACH * (level->spread - 1);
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

// Neighbours move medians at will, so these count only where all of them have been steady.
static TimeChange change_of_steady_medians(const TimedRuns *medians, const Row *now,
                                           double threshold) {
    const BaselineLevel level = level_of(medians, now);
    if (level.count < FEWEST_RUNS_FOR_NOISE || level.cores_moved ||
        level.spread > DEFAULT_THRESHOLD) {
        return (TimeChange){.is_slower = false};
    }
    if (!runs_on_host(now)) {
        return change_from(&level, MEASURE_MEDIAN, now, threshold, 1);
    }
    return samples_scatter(now) ? (TimeChange){.is_slower = false}
                                : change_from(&level, MEASURE_MEDIAN, now, threshold, MOST_NOISE);
}

TimeChange time_change_of(const PastRow *past, size_t count, const Row *now, double threshold) {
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
    const BaselineLevel level = level_of(runs, now);
    const Row *last = runs->past[runs->times.count - 1].row;
    const double noise = least_noise(&level, last, now);
    TimeChange change = change_from(&level, runs->measure, now, threshold, noise);
    change.is_excused = noise >= MOST_NOISE && change.ratio > threshold && !change.is_slower;
    const TimeChange of_medians = change_of_steady_medians(&medians, now, threshold);
    return !change.is_slower && of_medians.is_slower ? of_medians : change;
}
