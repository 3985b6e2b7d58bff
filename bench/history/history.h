// The rows of many runs, sorted into one track for each key.
//
// A key is the source, the back end, the card's model, the implementation, the case and how it ran.
// Hosts and device IDs change between runs, so an ID counts only between twins: cards of one
// model that ran side by side.
#ifndef HISTORY_HISTORY_H
#define HISTORY_HISTORY_H

#include "history/track.h"
#include "support/arena.h"

// Consecutive runs that share no key, as shards do, count as one run.
typedef struct {
    Track *tracks; // by setting, then by case, then by precision
    size_t count;
    size_t run_count;  // of the past
    size_t superseded; // new rows that gave way to a later run's
} History;

// The first `past_count` rows are the past, and the rest are new. A run that was read twice counts
// once. Borrows the rows. Where the arena fails, the history is empty.
History history_of(Arena *arena, const Row *rows, size_t past_count, size_t count);

// The tracks from `first` on that share its card, implementation, cache and threads.
size_t history_setting_span(const History *history, size_t first);

#endif
