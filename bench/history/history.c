#include "history/history.h"

#include "history/row_order.h"

#include <math.h>
#include <stdlib.h>

static int order_settings(const Row *a, const Row *b) {
    const int orders[] = {
        order_of(a->source, b->source), strcmp(a->backend, b->backend),
        strcmp(a->device, b->device),   strcmp(a->impl, b->impl),
        order_of(a->cache, b->cache),   order_of(fmax(a->threads, 0), fmax(b->threads, 0))};
    return first_order(orders, COUNT_OF(orders));
}

static int order_cases(const Row *a, const Row *b) {
    const int order = order_by_case(a, b);
    return order != 0 ? order : order_of(a->precision, b->precision);
}

static int order_keys(const Row *a, const Row *b) {
    const int order = order_settings(a, b);
    return order != 0 ? order : order_cases(a, b);
}

// Runs of the same second stay in the order in which they were read.
static int order_times(const Row *a, const Row *b) {
    const int order = strcmp(a->timestamp, b->timestamp);
    return order != 0 ? order : order_in_run(a, b);
}

static int order_keys_then_times(const Row *a, const Row *b) {
    const int order = order_keys(a, b);
    return order != 0 ? order : order_times(a, b);
}

static int order_ids(const Row *a, const Row *b) {
    return strcmp(a->device_id, b->device_id);
}

static int order_ids_then_times(const Row *a, const Row *b) {
    return order_ids(a, b) != 0 ? order_ids(a, b) : order_times(a, b);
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

// Two IDs for one key in one run, or among the new rows. Between runs, the card was renumbered.
static bool has_twins(const Row **rows, size_t count, const Row *first_new) {
    const Row *a_new_one = NULL;
    for (size_t i = 0; i < count; i++) {
        const Row *row = rows[i];
        const Row *before = i > 0 && same_run(rows[i - 1], row) ? rows[i - 1] : row;
        if (row >= first_new) {
            before = a_new_one ? a_new_one : row;
            a_new_one = row;
        }
        if (order_ids(before, row) != 0) {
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

// `past` has room for all the rows.
static void add_track(History *history, const Row **rows, size_t count, const Row *first_new,
                      PastRow *past, bool is_twin) {
    Track track = {.past = past, .is_twin = is_twin};
    for (size_t i = 0; i < count; i++) {
        const Row *row = rows[i];
        if (row >= first_new) {
            history->superseded += track.now && !same_run(track.now, row);
            const bool has_failed =
                track.now && status_is_failure(track.now->result.outcome.status);
            track.now = has_failed ? track.now : row;
        } else if (!is_read_already(&track, row)) {
            past[track.past_count++] = (PastRow){.row = row, .track = history->count};
        }
    }
    track.latest = track.now ? track.now : past[track.past_count - 1].row;
    history->tracks[history->count++] = track;
}

static int latest_first(const void *left, const void *right) {
    return order_times((*(const PastRow *const *)right)->row, (*(const PastRow *const *)left)->row);
}

// Counts backwards, so that the last run is whole even where the first is not.
static size_t number_runs(Arena *arena, PastRow *past, size_t room) {
    PastRow **sorted = arena_take(arena, room, sizeof(PastRow *));
    size_t *seen = arena_take(arena, room, sizeof *seen); // in which run each track last was
    size_t count = 0;
    for (size_t i = 0; sorted && seen && i < room; i++) {
        sorted[count] = &past[i];
        count += past[i].row != NULL;
    }
    if (count == 0) {
        return 0;
    }
    size_t runs = 1;
    qsort((void *)sorted, count, sizeof(PastRow *), latest_first);
    for (size_t start = 0, end = 0; start < count; start = end) {
        bool repeats = false;
        for (; end < count && same_run(sorted[start]->row, sorted[end]->row); end++) {
            repeats |= seen[sorted[end]->track] == runs;
        }
        runs += repeats;
        for (size_t i = start; i < end; i++) {
            sorted[i]->run = seen[sorted[i]->track] = runs;
        }
    }
    for (size_t i = 0; i < count; i++) {
        sorted[i]->run = runs - sorted[i]->run;
    }
    return runs;
}

History history_of(Arena *arena, const Row *rows, size_t past_count, size_t count) {
    const Row **sorted = arena_take(arena, count, sizeof(Row *));
    PastRow *past = arena_take(arena, count, sizeof *past);
    History history = {.tracks = arena_take(arena, count, sizeof(Track))};
    if (!sorted || !past || !history.tracks) {
        return history;
    }
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &rows[i];
    }
    rows_sort(sorted, count, order_keys_then_times);
    for (size_t next = 0; next < count;) {
        const size_t end = next + rows_span(sorted + next, count - next, order_keys);
        const bool is_twin = has_twins(sorted + next, end - next, rows + past_count);
        if (is_twin) {
            rows_sort(sorted + next, end - next, order_ids_then_times);
        }
        for (size_t span = 0; next < end; next += span) {
            span = is_twin ? rows_span(sorted + next, end - next, order_ids) : end - next;
            add_track(&history, sorted + next, span, rows + past_count, past + next, is_twin);
        }
    }
    history.run_count = number_runs(arena, past, count);
    qsort(history.tracks, history.count, sizeof(Track), by_setting_then_case);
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
