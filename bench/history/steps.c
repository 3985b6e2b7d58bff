#include "history/steps.h"

#include "support/basics.h"

#include <math.h>

enum {
    LASTING_RUNS = 2
};

// The runs of a series that are no outliers.
typedef struct {
    double values[LONGEST_SERIES];
    size_t places[LONGEST_SERIES];
    size_t count;
} Inliers;

static double factor_between(double a, double b) {
    return fmax(a / b, b / a);
}

// It is further from the two nearest runs than they are from each other.
static bool stands_out(const RunSeries *series, size_t place) {
    const double *values = series->values;
    if (series->count < 3) {
        return false;
    }
    const size_t before = place > 0 ? place - 1 : 2;
    const size_t after = place + 1 < series->count ? place + 1 : place - 2;
    return fmin(factor_between(values[place], values[before]),
                factor_between(values[place], values[after])) >
           factor_between(values[before], values[after]);
}

static bool is_outlier(const RunSeries *series, size_t place, double alike) {
    const double *values = series->values;
    // Noise only adds time, so a first run that is faster than the next was a level of its own.
    if (!stands_out(series, place) || (place == 0 && values[0] < values[1])) {
        return false;
    }
    const size_t end = min_size(place + RECENT_RUNS, series->count);
    for (size_t i = place - min_size(place, RECENT_RUNS - 1); i < end; i++) {
        if (i != place && factor_between(values[place], values[i]) <= alike) {
            return false;
        }
    }
    return true;
}

// The factor between the runs from `first` and those from `split`; under 1 where they overlap.
static double gap_at(const double *values, size_t first, size_t split, size_t end) {
    double least[2] = {INFINITY, INFINITY};
    double most[2] = {0, 0};
    for (size_t i = first; i < end; i++) {
        least[i >= split] = fmin(least[i >= split], values[i]);
        most[i >= split] = fmax(most[i >= split], values[i]);
    }
    return fmax(least[0] / most[1], least[1] / most[0]);
}

// A row with two speeds seldom sorts ten runs by chance. A gap that no noise explains needs fewer.
static bool is_step(const double *values, size_t first, size_t split, size_t end, double alike) {
    const size_t before = RECENT_RUNS - min_size(end - split, RECENT_RUNS - LASTING_RUNS);
    return gap_at(values, split - min_size(split - first, before), split, end) > alike ||
           gap_at(values, split - min_size(split - first, LASTING_RUNS), split, end) >= MOST_NOISE;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the series is long
static void mark_steps(const Inliers *inliers, size_t first, size_t end, double alike,
                       SeriesSteps *steps) {
    for (size_t after = LASTING_RUNS; first + after < end; after++) {
        const size_t split = end - after;
        if (is_step(inliers->values, first, split, end, alike)) {
            steps->starts_level[inliers->places[split]] = true;
            steps->latest = max_size(steps->latest, inliers->places[split]);
            mark_steps(inliers, first, split, alike, steps);
            mark_steps(inliers, split, end, alike, steps);
            return;
        }
    }
}

SeriesSteps steps_find(const RunSeries *series, double alike) {
    SeriesSteps steps = {.latest = 0};
    Inliers inliers = {.count = 0};
    for (size_t i = 0; i < series->count; i++) {
        steps.is_outlier[i] = is_outlier(series, i, alike);
        if (!steps.is_outlier[i]) {
            inliers.values[inliers.count] = series->values[i];
            inliers.places[inliers.count++] = i;
        }
    }
    mark_steps(&inliers, 0, inliers.count, alike, &steps);
    return steps;
}
