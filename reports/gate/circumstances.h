// What differs between two runs besides their results: the driver, the clocks and the like.
#ifndef REPORTS_GATE_CIRCUMSTANCES_H
#define REPORTS_GATE_CIRCUMSTANCES_H

#include "results/row.h"
#include "support/arena.h"

enum {
    MOST_ASPECTS = 16
};

typedef struct {
    const Row *before, *now;
} RowPair;

// Gives up to MOST_ASPECTS phrases, and returns their number.
size_t what_else_changed(Arena *arena, const RowPair *pairs, size_t count, const char **phrases);

#endif
