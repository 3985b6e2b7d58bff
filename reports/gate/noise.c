#include "reports/gate/noise.h"

#include <math.h>
#include <stdlib.h>

// Tukey's fence lies 1.5 interquartile ranges above the upper quartile, and so 2.5 above the lower.
#define FENCE 2.5
// However wide the medians' intervals, the fastest samples of two runs are seldom further apart.
#define MOST_NOISE_OF_FASTEST 1.25
#define POWER_FOR_ONE_ROW 1.6

enum {
    FEWEST_RUNS_FOR_MEDIANS = 5
};

double time_by(Measure measure, const Row *row) {
    const Result *result = &row->result;
    return result->timing.median_s * (measure == MEASURE_FASTEST ? result->fastest_share : 1);
}

Baseline baseline_of(const Reading *past, size_t count) {
    Baseline baseline = {.count = 0};
    for (size_t i = count; i > 0 && baseline.count < MOST_BASELINE_RUNS; i--) {
        if (past[i - 1].row->result.outcome.status == STATUS_OK) {
            baseline.rows[baseline.count++] = past[i - 1].row;
        }
    }
    return baseline;
}

static size_t times_of(const Baseline *baseline, Measure measure, double *times) {
    size_t count = 0;
    for (size_t i = 0; i < baseline->count; i++) {
        times[count] = time_by(measure, baseline->rows[i]);
        count += !isnan(times[count]);
    }
    return count;
}

// Sorts the values. NaN where there are none.
static double quantile(double *values, size_t count, double fraction) {
    qsort(values, count, sizeof *values, order_doubles);
    return count > 0 ? values[(size_t)(fraction * (double)(count - 1))] : NAN;
}

double baseline_usual(const Baseline *baseline, Measure measure) {
    double times[MOST_BASELINE_RUNS];
    return quantile(times, times_of(baseline, measure, times), 0.25);
}

static double range_of(const Baseline *baseline, Measure measure) {
    double times[MOST_BASELINE_RUNS];
    const size_t count = times_of(baseline, measure, times);
    return quantile(times, count, 1) / quantile(times, count, 0);
}

// Over the usual time. NaN for fewer than two runs.
static double fence_of(const Baseline *baseline, Measure measure) {
    double times[MOST_BASELINE_RUNS];
    const size_t count = times_of(baseline, measure, times);
    if (count <= 2) {
        return count == 2 ? range_of(baseline, measure) : NAN;
    }
    return pow(quantile(times, count, 0.75) / quantile(times, count, 0.25), FENCE);
}

typedef struct {
    double *values;
    size_t count;
} Sample;

static void add_value(Sample *sample, double value) {
    if (!isnan(value)) {
        sample->values[sample->count++] = value;
    }
}

static double width_of(const Row *row) {
    const Timing *timing = &row->result.timing;
    // A modelled row's interval is the model's doubt, which is the same every night.
    return row->source == SOURCE_MEASURED ? timing->high_s / timing->low_s : 1;
}

static void add_interval(Sample *widths, const Row *row) {
    if (row && row->result.outcome.status == STATUS_OK) {
        add_value(widths, width_of(row));
    }
}

Noise noise_of(Pool *pool, const Track *tracks, size_t count) {
    Noise noise = {1, {1, 1}, 1};
    Sample widths = {pool_take(pool, count, (MOST_BASELINE_RUNS + 1) * sizeof(double)), 0};
    Sample fences[MEASURE_COUNT] = {{pool_take(pool, count, sizeof(double)), 0},
                                    {pool_take(pool, count, sizeof(double)), 0}};
    if (pool->failure.status != STATUS_OK) {
        return noise;
    }
    for (const Track *track = tracks; track < tracks + count; track++) {
        const Baseline baseline = baseline_of(track->past, track->past_count);
        add_interval(&widths, track->now);
        for (size_t i = 0; i < baseline.count; i++) {
            add_interval(&widths, baseline.rows[i]);
        }
        for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
            add_value(&fences[measure], fence_of(&baseline, measure));
        }
        noise.widest_medians = fmax(noise.widest_medians, range_of(&baseline, MEASURE_MEDIAN));
    }
    // Each of two runs may be off by as much. fmax passes over a NaN.
    noise.within_runs = fmax(1, pow(quantile(widths.values, widths.count, 0.75), 2));
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        noise.between_runs[measure] =
            fmax(1, quantile(fences[measure].values, fences[measure].count, 0.5));
    }
    return noise;
}

static double ratio_by(Measure measure, const Pair *pair) {
    return pair->now ? time_by(measure, pair->now) / baseline_usual(&pair->baseline, measure) : NAN;
}

// What noise may do to any row of the setting.
static double common_noise(Measure measure, const Noise *noise) {
    return fmax(noise->between_runs[measure],
                measure == MEASURE_FASTEST ? fmin(noise->within_runs, MOST_NOISE_OF_FASTEST)
                                           : fmax(noise->within_runs, noise->widest_medians));
}

static Shift shift_by(Measure measure, const Pair *pair, const Noise *noise) {
    return (Shift){.measure = measure,
                   .old_s = baseline_usual(&pair->baseline, measure),
                   .new_s = pair->now ? time_by(measure, pair->now) : NAN,
                   .ratio = ratio_by(measure, pair),
                   .noise = fmax(common_noise(measure, noise), fence_of(&pair->baseline, measure))};
}

// There are many rows, and each is a chance of a false alarm, so one that is slower alone needs
// more. It was timed in turns with the case's other precisions, and shared the machine's mood with
// them: unless its median has lost as much against theirs, it needs more again.
static double noise_alone(const Pair *pair, const Shift *shift, const Noise *noise,
                          double lost_against_others) {
    const double common = pow(common_noise(shift->measure, noise), POWER_FOR_ONE_ROW);
    const double width = fmax(width_of(pair->baseline.rows[0]), width_of(pair->now));
    const double own = fmax(fence_of(&pair->baseline, MEASURE_MEDIAN), width * width);
    const double limit = fmax(fmax(shift->noise, common), own);
    return shift->ratio <= limit || lost_against_others > limit ? limit : limit * limit;
}

// Only a long baseline shows how far medians stray, and their tail is longer still.
static void consult_medians(const Pair *pair, const Noise *noise, double threshold, Shift *shift) {
    Shift medians = shift_by(MEASURE_MEDIAN, pair, noise);
    medians.noise *= medians.noise;
    medians.is_slower = medians.ratio > fmax(threshold, medians.noise);
    if (pair->baseline.count >= FEWEST_RUNS_FOR_MEDIANS && medians.is_slower) {
        *shift = medians;
    }
}

void shifts_of_case(const Pair *pairs, size_t count, const Noise *noise, double threshold,
                    Shift *shifts) {
    // Where all precisions are slower, the steadiest speaks for them.
    double least_ratio = INFINITY;
    double least_noise = INFINITY;
    double least_of_medians = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const bool has_fastest = !isnan(ratio_by(MEASURE_FASTEST, &pairs[i]));
        shifts[i] = shift_by(has_fastest ? MEASURE_FASTEST : MEASURE_MEDIAN, &pairs[i], noise);
        if (!isnan(shifts[i].ratio)) {
            least_ratio = fmin(least_ratio, shifts[i].ratio);
            least_noise = fmin(least_noise, shifts[i].noise);
            least_of_medians = fmin(least_of_medians, ratio_by(MEASURE_MEDIAN, &pairs[i]));
        }
    }
    for (size_t i = 0; i < count; i++) {
        Shift *shift = &shifts[i];
        shift->is_faster = shift->ratio < 1 / fmax(threshold, shift->noise);
        const bool is_alone =
            shift->ratio > least_noise && least_ratio <= fmax(threshold, least_noise);
        const double lost = ratio_by(MEASURE_MEDIAN, &pairs[i]) / least_of_medians;
        shift->noise = is_alone ? noise_alone(&pairs[i], shift, noise, lost) : least_noise;
        shift->is_slower = shift->ratio > fmax(threshold, shift->noise);
        if (!shift->is_slower) {
            consult_medians(&pairs[i], noise, threshold, shift);
        }
    }
}
