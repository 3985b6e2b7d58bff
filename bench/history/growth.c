#include "history/growth.h"

#include "history/steps.h"

#include <math.h>
#include <string.h>

// Another order of the same sums moves an error by a few percent.
#define ERROR_GROWTH 1.25
#define LEAST_ERROR 0x1p-24 // one rounding in fp32

static double figure_of(const Row *row, size_t offset) {
    double value = NAN;
    if (row && row->result.outcome.status == STATUS_OK) {
        memcpy(&value, (const char *)&row->result.accuracy + offset, sizeof value);
    }
    return value;
}

// An outlier counts only where it is the latest run, so that one bad run hides nothing for long.
static double worst_before(const Track *track, size_t offset) {
    double values[LONGEST_SERIES];
    RunSeries series = {.count = 0};
    for (size_t i = track->past_count - min_size(track->past_count, LONGEST_SERIES);
         i < track->past_count; i++) {
        const double value = figure_of(track->past[i].row, offset);
        if (!isnan(value)) {
            values[series.count] = value;
            series.values[series.count++] = fmax(value, LEAST_ERROR);
        }
    }
    const SeriesSteps steps = steps_find(&series, ERROR_GROWTH);
    double worst = NAN; // fmax passes over a NaN
    for (size_t i = max_size(steps.latest, series.count - min_size(series.count, RECENT_RUNS));
         i < series.count; i++) {
        if (!steps.is_outlier[i] || i + 1 == series.count) {
            worst = fmax(worst, values[i]);
        }
    }
    return worst;
}

static ErrorGrowth growth_in(const Track *track, const char *column, size_t offset) {
    const double before = worst_before(track, offset);
    const double now = figure_of(track->now, offset);
    return (ErrorGrowth){column, before, now, now > ERROR_GROWTH * before && now > LEAST_ERROR};
}

ErrorGrowth error_growth_of(const Track *track) {
    ErrorGrowth growth = growth_in(track, "nonfinite", offsetof(Accuracy, nonfinite));
    if (!growth.has_grown) {
        growth = growth_in(track, "orthogonality", offsetof(Accuracy, orthogonality));
    }
    return growth.has_grown ? growth : growth_in(track, "error", offsetof(Accuracy, error));
}
