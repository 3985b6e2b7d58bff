#include "reports/gate/trend.h"

#include <math.h>
#include <string.h>

static bool is_timed(const Row *row) {
    return !isnan(time_by(MEASURE_MEDIAN, row));
}

// Gives the latest nights that have a time their places, counted from 1.
static size_t place_nights(const Track *tracks, size_t count, size_t *places, size_t all_nights) {
    size_t timed = 0;
    for (const Track *track = tracks; track < tracks + count; track++) {
        for (const Reading *each = track->past; each < track->past + track->past_count; each++) {
            if (is_timed(each->row) && !places[each->night]) {
                places[each->night] = 1;
                timed++;
            }
        }
    }
    const size_t nights = min_size(timed, MOST_NIGHTS);
    for (size_t night = all_nights, left = nights; night > 0; night--) {
        places[night - 1] = places[night - 1] && left > 0 ? left-- : 0;
    }
    return nights;
}

static void add_course(Trend *trend, const Track *track, const size_t *places, bool *starts_case) {
    Course course = {.track = track, .starts_case = *starts_case};
    size_t timed = 0;
    for (const Reading *each = track->past; each < track->past + track->past_count; each++) {
        if (is_timed(each->row) && places[each->night]) {
            const size_t night = places[each->night] - 1;
            const char **start = &trend->timestamps[night];
            course.rows[night] = each->row;
            *start =
                *start && strcmp(*start, each->row->timestamp) < 0 ? *start : each->row->timestamp;
            timed++;
        }
    }
    if (timed >= FEWEST_NIGHTS) {
        trend->courses[trend->count++] = course;
        *starts_case = false;
    }
}

// Marks the steps, and returns the usual time before the first.
static double mark_steps(Course *course, const TimedRuns *runs) {
    const RunSeries *series = &runs->times;
    const Steps steps = steps_find(series, DEFAULT_THRESHOLD);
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
            course->change[runs->readings[start].night] = level_s / before_s;
        }
        before_s = usual_time(series->values + end - count, count);
        start = end;
    }
    return first_s;
}

static bool ends_with_step(const RunSeries *series) {
    return series->count > 2 && steps_find(series, DEFAULT_THRESHOLD).latest == series->count - 2;
}

// By the median where some night, measured by an older release, has no fastest sample.
static void find_changes(Course *course, size_t nights) {
    Reading readings[MOST_NIGHTS] = {{NULL, 0}};
    Measure measure = MEASURE_FASTEST;
    size_t count = 0;
    for (size_t night = 0; night < nights; night++) {
        const Row *row = course->rows[night];
        if (row) {
            readings[count++] = (Reading){row, night};
            measure = isnan(row->result.fastest_share) ? MEASURE_MEDIAN : measure;
        }
    }
    const TimedRuns all = timed_runs(measure, readings, count);
    TimedRuns runs = timed_runs_placed_like(&all, readings[count - 1].row);
    const TimeChange last =
        time_change_of(readings, count - 1, course->rows[nights - 1], DEFAULT_THRESHOLD);
    // One night does not undo a step: the gate judged it against the level that it left.
    if ((last.is_slower || last.is_faster) && !ends_with_step(&runs.times)) {
        course->change[nights - 1] = last.ratio;
        runs.times.count--;
    }
    const double first_s = runs.times.count > 0 ? mark_steps(course, &runs) : all.times.values[0];
    for (size_t night = 0; night < nights; night++) {
        const Row *row = course->rows[night];
        course->relative[night] = row ? time_by(measure, row) / first_s : NAN;
    }
}

size_t trend_case_span(const Trend *trend, size_t first) {
    size_t span = 1;
    while (first + span < trend->count && !trend->courses[first + span].starts_case) {
        span++;
    }
    return span;
}

Trend trend_of(Arena *arena, const History *history, size_t first) {
    const size_t count = history_setting_span(history, first);
    const Track *tracks = history->tracks + first;
    size_t *places = arena_take(arena, history->nights, sizeof *places);
    Trend trend = {.nights = places ? place_nights(tracks, count, places, history->nights) : 0};
    if (trend.nights < FEWEST_NIGHTS || tracks->latest->source != SOURCE_MEASURED ||
        !(trend.courses = arena_take(arena, count, sizeof *trend.courses))) {
        return trend;
    }
    for (size_t next = first; next < first + count;) {
        bool starts_case = true;
        for (const size_t end = next + history_case_span(history, next); next < end; next++) {
            add_course(&trend, &history->tracks[next], places, &starts_case);
        }
    }
    for (size_t i = 0; i < trend.count; i++) {
        find_changes(&trend.courses[i], trend.nights);
    }
    return trend;
}
