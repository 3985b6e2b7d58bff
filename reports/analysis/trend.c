#include "reports/analysis/trend.h"

#include "history/row_order.h"

#include <math.h>
#include <string.h>

static bool is_timed(const Row *row) {
    return !isnan(time_by(MEASURE_MEDIAN, row));
}

// Gives the latest runs that have a time their places, counted from 1.
static size_t place_runs(const Track *tracks, size_t count, size_t *places, size_t all_runs) {
    size_t timed = 0;
    for (const Track *track = tracks; track < tracks + count; track++) {
        for (const PastRow *each = track->past; each < track->past + track->past_count; each++) {
            if (is_timed(each->row) && !places[each->run]) {
                places[each->run] = 1;
                timed++;
            }
        }
    }
    const size_t run_count = min_size(timed, MOST_TREND_RUNS);
    for (size_t run = all_runs, left = run_count; run > 0; run--) {
        places[run - 1] = places[run - 1] && left > 0 ? left-- : 0;
    }
    return run_count;
}

static void add_line(Trend *trend, const Track *track, const size_t *places) {
    TrendLine line = {.track = track};
    size_t timed = 0;
    for (const PastRow *each = track->past; each < track->past + track->past_count; each++) {
        if (is_timed(each->row) && places[each->run]) {
            const size_t run = places[each->run] - 1;
            const char **start = &trend->timestamps[run];
            line.rows[run] = each->row;
            *start =
                *start && strcmp(*start, each->row->timestamp) < 0 ? *start : each->row->timestamp;
            timed++;
        }
    }
    if (timed >= FEWEST_TREND_RUNS) {
        trend->lines[trend->count++] = line;
    }
}

// Marks the steps, and returns the usual time before the first.
static double mark_steps(TrendLine *line, const TimedRuns *runs) {
    const RunSeries *series = &runs->times;
    const SeriesSteps steps = steps_find(series, DEFAULT_THRESHOLD);
    double first_s = NAN;
    double before_s = NAN;
    for (size_t start = 0, end = 1; start < series->count; end++) {
        if (end < series->count && !steps.starts_level[end]) {
            continue;
        }
        const size_t count = min_size(end - start, RECENT_RUNS);
        const double level_s = usual_time(series->values + start, count);
        if (start == 0) {
            first_s = level_s;
        } else {
            line->change[runs->past[start].run] = level_s / before_s;
        }
        before_s = usual_time(series->values + end - count, count);
        start = end;
    }
    return first_s;
}

static bool ends_with_step(const RunSeries *series) {
    return series->count > 2 && steps_find(series, DEFAULT_THRESHOLD).latest == series->count - 2;
}

// By the median where some run, measured by an older release, has no fastest sample.
static void find_changes(TrendLine *line, size_t run_count) {
    PastRow past[MOST_TREND_RUNS] = {{0}};
    TimeMeasure measure = MEASURE_FASTEST;
    size_t count = 0;
    for (size_t run = 0; run < run_count; run++) {
        const Row *row = line->rows[run];
        if (row) {
            past[count++] = (PastRow){.row = row, .run = run};
            measure = isnan(row->result.fastest_share) ? MEASURE_MEDIAN : measure;
        }
    }
    const TimedRuns all = timed_runs(measure, past, count);
    TimedRuns alike = timed_runs_placed_like(&all, past[count - 1].row);
    const TimeChange last =
        time_change_of(past, count - 1, line->rows[run_count - 1], DEFAULT_THRESHOLD);
    // One run does not undo a step: the gate judged it against the level that it left.
    if ((last.is_slower || last.is_faster) && !ends_with_step(&alike.times)) {
        line->change[run_count - 1] = last.ratio;
        alike.times.count--;
    }
    const double first_s = alike.times.count > 0 ? mark_steps(line, &alike) : all.times.values[0];
    for (size_t run = 0; run < run_count; run++) {
        const Row *row = line->rows[run];
        line->relative[run] = row ? time_by(measure, row) / first_s : NAN;
    }
}

size_t trend_case_span(const Trend *trend, size_t first) {
    size_t span = 1;
    while (first + span < trend->count &&
           order_by_case(trend->lines[first].track->latest,
                         trend->lines[first + span].track->latest) == 0) {
        span++;
    }
    return span;
}

Trend trend_of(Arena *arena, const History *history, size_t first) {
    const size_t count = history_setting_span(history, first);
    const Track *tracks = history->tracks + first;
    size_t *places = arena_take(arena, history->run_count, sizeof *places);
    Trend trend = {.run_count = places ? place_runs(tracks, count, places, history->run_count) : 0};
    if (trend.run_count >= FEWEST_TREND_RUNS && tracks->latest->source == SOURCE_MEASURED) {
        trend.lines = arena_take(arena, count, sizeof *trend.lines);
    }
    for (size_t i = 0; trend.lines && i < count; i++) {
        add_line(&trend, &tracks[i], places);
    }
    for (size_t i = 0; trend.lines && i < trend.count; i++) {
        find_changes(&trend.lines[i], trend.run_count);
    }
    return trend;
}
