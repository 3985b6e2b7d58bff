// The rows of many runs, sorted into one track for each key.
//
// A key is the source, the back end, the card's model, the implementation, the case and how it ran.
// Hosts and device IDs change from night to night, so an ID counts only between twins.
#ifndef HISTORY_HISTORY_H
#define HISTORY_HISTORY_H

#include "history/track.h"
#include "support/arena.h"

// A night is a run, or runs in a row that share no key, as shards do.
typedef struct {
    Track *tracks; // by setting, then by case, then by precision
    size_t count;
    size_t nights;     // of the past
    size_t superseded; // new rows that gave way to a later run's
} History;

// The first `past` rows are the past, and the rest are new. A run that was read twice counts once.
// Borrows the rows. Where the pool fails, the history is empty.
History history_of(Arena *arena, const Row *rows, size_t past, size_t count);

// The tracks from `first` on that share its card, implementation, cache and threads.
size_t history_setting_span(const History *history, size_t first);

// The same for its case too.
size_t history_case_span(const History *history, size_t first);

#endif
