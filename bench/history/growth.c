#include "history/growth.h"

#include "history/steps.h"

#include <math.h>
#include <string.h>

// Another order of the same sums moves an error by a few percent.
#define ERROR_GROWTH 1.25
#define LEAST_ERROR 0x1p-24 // one rounding in fp32

typedef struct {
    const char *column;
    size_t offset;
} AccuracyFigure;

static double figure_of(const AccuracyFigure *figure, const Row *row) {
    double value = NAN;
    if (row && row->result.outcome.status == STATUS_OK) {
        memcpy(&value, (const char *)&row->result.accuracy + figure->offset, sizeof value);
    }
    return value;
}

// An outlier counts only where it is the latest run, so that one bad run hides nothing for long.
static double worst_before(const AccuracyFigure *figure, const Track *track) {
    double values[LONGEST_SERIES];
    RunSeries series = {.count = 0};
    for (size_t i = track->past_count - min_size(track->past_count, LONGEST_SERIES);
         i < track->past_count; i++) {
        const double value = figure_of(figure, track->past[i].row);
        if (!isnan(value)) {
            values[series.count] = value;
            series.values[series.count++] = fmax(value, LEAST_ERROR);
        }
    }
    const Steps steps = steps_find(&series, ERROR_GROWTH);
    double worst = NAN; // fmax passes over a NaN
    for (size_t i = max_size(steps.latest, series.count - min_size(series.count, RECENT_RUNS));
         i < series.count; i++) {
        if (!steps.is_outlier[i] || i + 1 == series.count) {
            worst = fmax(worst, values[i]);
        }
    }
    return worst;
}

Growth growth_of(const Track *track) {
    static const AccuracyFigure figures[] = {{"nonfinite", offsetof(Accuracy, nonfinite)},
                                             {"orthogonality", offsetof(Accuracy, orthogonality)},
                                             {"error", offsetof(Accuracy, error)}};
    Growth growth = {.has_grown = false};
    for (const AccuracyFigure *each = figures; each < figures + COUNT_OF(figures); each++) {
        growth =
            (Growth){each->column, worst_before(each, track), figure_of(each, track->now), false};
        growth.has_grown = growth.now > ERROR_GROWTH * growth.before && growth.now > LEAST_ERROR;
        if (growth.has_grown) {
            break;
        }
    }
    return growth;
}
