#include "reports/gate/trend.h"

#include <math.h>
#include <string.h>

static bool is_timed(const Row *row) {
    return row->result.outcome.status == STATUS_OK && row->result.timing.median_s > 0;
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

static Baseline nights_between(const Course *course, size_t first, size_t end) {
    Baseline baseline = {.count = 0};
    for (size_t night = end; night > first && baseline.count < MOST_BASELINE_RUNS; night--) {
        if (course->rows[night - 1]) {
            baseline.rows[baseline.count++] = course->rows[night - 1];
        }
    }
    return baseline;
}

static void find_changes(Course *courses, size_t count, size_t nights, const Noise *noise) {
    size_t level_starts[PRECISION_COUNT] = {0};
    for (size_t night = 1; night < nights; night++) {
        Shift shifts[2][PRECISION_COUNT]; // that night's, and the next one's
        for (size_t later = 0; later < 2; later++) {
            Pair pairs[PRECISION_COUNT] = {{.now = NULL}};
            for (size_t i = 0; i < count; i++) {
                pairs[i] = (Pair){nights_between(&courses[i], level_starts[i], night),
                                  courses[i].rows[min_size(night + later, nights - 1)]};
            }
            shifts_of_case(pairs, count, noise, DEFAULT_THRESHOLD, shifts[later]);
        }
        for (size_t i = 0; i < count; i++) {
            // One slow night at the start may have been a disturbed one.
            const bool is_level = nights_between(&courses[i], level_starts[i], night).count > 1;
            if ((shifts[0][i].is_slower && shifts[1][i].is_slower) ||
                (shifts[0][i].is_faster && shifts[1][i].is_faster && is_level)) {
                courses[i].change[night] = shifts[0][i].ratio;
                level_starts[i] = night;
            }
        }
    }
}

// By the median where some night, measured by an older release, has no fastest sample.
static void relate_to_first_level(Course *course, size_t nights) {
    Measure measure = MEASURE_FASTEST;
    size_t end = nights;
    for (size_t night = nights; night > 0; night--) {
        const Row *row = course->rows[night - 1];
        measure = row && isnan(time_by(MEASURE_FASTEST, row)) ? MEASURE_MEDIAN : measure;
        end = course->change[night - 1] > 0 ? night - 1 : end;
    }
    size_t first = 0;
    while (!course->rows[first]) {
        first++;
    }
    const Baseline level = nights_between(course, first, min_size(end, first + MOST_BASELINE_RUNS));
    const double level_s = baseline_usual(&level, measure);
    for (size_t night = 0; night < nights; night++) {
        const Row *row = course->rows[night];
        course->relative[night] = row ? time_by(measure, row) / level_s : NAN;
    }
}

size_t trend_case_span(const Trend *trend, size_t first) {
    size_t span = 1;
    while (first + span < trend->count && !trend->courses[first + span].starts_case) {
        span++;
    }
    return span;
}

Trend trend_of(Pool *pool, const History *history, size_t first) {
    const size_t count = history_setting_span(history, first);
    const Track *tracks = history->tracks + first;
    size_t *places = pool_take(pool, history->nights, sizeof *places);
    Trend trend = {.nights = places ? place_nights(tracks, count, places, history->nights) : 0};
    if (trend.nights < FEWEST_NIGHTS || tracks->latest->source != SOURCE_MEASURED ||
        !(trend.courses = pool_take(pool, count, sizeof *trend.courses))) {
        return trend;
    }
    for (size_t next = first; next < first + count;) {
        bool starts_case = true;
        for (const size_t end = next + history_case_span(history, next); next < end; next++) {
            add_course(&trend, &history->tracks[next], places, &starts_case);
        }
    }
    // The spread over all nights holds the very changes that are looked for.
    const Noise noise = {noise_of(pool, tracks, count).within_runs, {1, 1}, 1};
    for (size_t next = 0, span = 0; next < trend.count; next += span) {
        span = trend_case_span(&trend, next);
        find_changes(trend.courses + next, span, trend.nights, &noise);
    }
    for (size_t i = 0; i < trend.count; i++) {
        relate_to_first_level(&trend.courses[i], trend.nights);
    }
    return trend;
}
