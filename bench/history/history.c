#include "history/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int order_settings(const Row *a, const Row *b) {
    const int orders[] = {
        order_of(a->source, b->source), strcmp(a->backend, b->backend),
        strcmp(a->device, b->device),   strcmp(a->impl, b->impl),
        order_of(a->cache, b->cache),   order_of(fmax(a->threads, 0), fmax(b->threads, 0))};
    return first_order(orders, COUNT_OF(orders));
}

static int order_cases(const Row *a, const Row *b) {
    const int order = case_compare(&a->subject, &b->subject);
    return order != 0 ? order : order_of(a->precision, b->precision);
}

static int order_keys(const Row *a, const Row *b) {
    const int order = order_settings(a, b);
    return order != 0 ? order : order_cases(a, b);
}

// Runs of the same second stay in the order in which they were read.
static int order_times(const Row *a, const Row *b) {
    const int order = strcmp(a->timestamp, b->timestamp);
    return order != 0 ? order : (a > b) - (a < b);
}

static int by_key_then_time(const void *left, const void *right) {
    const Row *a = ((const Reading *)left)->row;
    const Row *b = ((const Reading *)right)->row;
    const int order = order_keys(a, b);
    return order != 0 ? order : order_times(a, b);
}

static int by_id_then_time(const void *left, const void *right) {
    const Row *a = ((const Reading *)left)->row;
    const Row *b = ((const Reading *)right)->row;
    const int order = strcmp(a->device_id, b->device_id);
    return order != 0 ? order : order_times(a, b);
}

static const char *twin_id(const Track *track) {
    return track->is_twin ? track->latest->device_id : "";
}

static int order_track_settings(const Track *a, const Track *b) {
    const int order = order_settings(a->latest, b->latest);
    return order != 0 ? order : strcmp(twin_id(a), twin_id(b));
}

static int by_setting_then_case(const void *left, const void *right) {
    const int order = order_track_settings(left, right);
    return order != 0 ? order
                      : order_cases(((const Track *)left)->latest, ((const Track *)right)->latest);
}

static bool same_run(const Row *a, const Row *b) {
    return strcmp(a->run_id, b->run_id) == 0 &&
           (*a->run_id || strcmp(a->timestamp, b->timestamp) == 0);
}

// Two IDs for one key, in one run or among the new rows. Across nights it is one card renumbered.
static bool has_twins(const Reading *readings, size_t count, const Row *first_new) {
    const Row *a_new_one = NULL;
    for (size_t i = 0; i < count; i++) {
        const Row *row = readings[i].row;
        const Row *before = i > 0 && same_run(readings[i - 1].row, row) ? readings[i - 1].row : row;
        if (row >= first_new) {
            before = a_new_one ? a_new_one : row;
            a_new_one = row;
        }
        if (strcmp(before->device_id, row->device_id) != 0) {
            return true;
        }
    }
    return false;
}

static bool is_read_already(const Track *track, const Row *row) {
    for (size_t i = track->past_count;
         i > 0 && strcmp(track->past[i - 1].row->timestamp, row->timestamp) == 0; i--) {
        if (same_run(track->past[i - 1].row, row)) {
            return true;
        }
    }
    return false;
}

// Leaves the past at the front of the readings.
static void add_track(History *history, Reading *readings, size_t count, const Row *first_new,
                      bool is_twin) {
    Track track = {.past = readings, .is_twin = is_twin};
    for (size_t i = 0; i < count; i++) {
        const Row *row = readings[i].row;
        if (row >= first_new) {
            history->superseded += track.now && !same_run(track.now, row);
            const bool has_failed =
                track.now && status_is_failure(track.now->result.outcome.status);
            track.now = has_failed ? track.now : row;
        } else if (!is_read_already(&track, row)) {
            readings[track.past_count++].row = row;
        }
    }
    track.latest = track.now ? track.now : readings[track.past_count - 1].row;
    history->tracks[history->count++] = track;
}

static void add_key(History *history, Reading *readings, size_t count, const Row *first_new) {
    if (!has_twins(readings, count, first_new)) {
        add_track(history, readings, count, first_new, false);
        return;
    }
    qsort(readings, count, sizeof *readings, by_id_then_time);
    for (size_t start = 0, end = 1; start < count; end++) {
        if (end == count ||
            strcmp(readings[start].row->device_id, readings[end].row->device_id) != 0) {
            add_track(history, readings + start, end - start, first_new, true);
            start = end;
        }
    }
}

typedef struct {
    Reading *reading;
    size_t *seen; // its track's: the latest night that has it, counted back from 1
} Visit;

static int by_latest(const void *left, const void *right) {
    return order_times(((const Visit *)right)->reading->row, ((const Visit *)left)->reading->row);
}

// Backwards, so that the last night is whole even where the first is not.
static size_t number_nights(Visit *visits, size_t count) {
    size_t nights = count > 0;
    qsort(visits, count, sizeof *visits, by_latest);
    for (size_t start = 0, end = 0; start < count; start = end) {
        bool repeats = false;
        for (; end < count && same_run(visits[start].reading->row, visits[end].reading->row);
             end++) {
            repeats |= *visits[end].seen == nights;
        }
        nights += repeats;
        for (size_t i = start; i < end; i++) {
            visits[i].reading->night = *visits[i].seen = nights;
        }
    }
    for (size_t i = 0; i < count; i++) {
        visits[i].reading->night = nights - visits[i].reading->night;
    }
    return nights;
}

History history_of(Arena *arena, const Row *rows, size_t past, size_t count) {
    Reading *readings = arena_take(arena, count, sizeof *readings);
    Visit *visits = arena_take(arena, past, sizeof *visits);
    size_t *seen = arena_take(arena, count, sizeof *seen);
    History history = {.tracks = arena_take(arena, count, sizeof(Track))};
    if (!readings || !visits || !seen || !history.tracks) {
        return history;
    }
    for (size_t i = 0; i < count; i++) {
        readings[i].row = &rows[i];
    }
    qsort(readings, count, sizeof *readings, by_key_then_time);
    for (size_t start = 0, end = 1; start < count; end++) {
        if (end == count || order_keys(readings[start].row, readings[end].row) != 0) {
            add_key(&history, readings + start, end - start, rows + past);
            start = end;
        }
    }
    qsort(history.tracks, history.count, sizeof(Track), by_setting_then_case);
    size_t visit_count = 0;
    for (size_t i = 0; i < history.count; i++) {
        const Track *track = &history.tracks[i];
        for (size_t j = 0; j < track->past_count; j++) {
            visits[visit_count++] = (Visit){readings + (track->past - readings) + j, &seen[i]};
        }
    }
    history.nights = number_nights(visits, visit_count);
    return history;
}

size_t history_setting_span(const History *history, size_t first) {
    const Track *tracks = history->tracks + first;
    size_t span = 1;
    while (first + span < history->count && order_track_settings(tracks, tracks + span) == 0) {
        span++;
    }
    return span;
}

size_t history_case_span(const History *history, size_t first) {
    const Track *tracks = history->tracks + first;
    size_t span = 1;
    while (first + span < history->count && order_track_settings(tracks, tracks + span) == 0 &&
           case_compare(&tracks->latest->subject, &tracks[span].latest->subject) == 0) {
        span++;
    }
    return span;
}
