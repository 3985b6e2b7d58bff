// How a track is named, and what else changed along it. The gate and the trend share this.
#ifndef REPORTS_DOCUMENT_TRACK_WORDING_H
#define REPORTS_DOCUMENT_TRACK_WORDING_H

#include "history/track.h"
#include "support/arena.h"

// Together these two tell every track from every other, in the same words in every run.
const char *track_setting(Arena *arena, const Track *track); // "Tesla P100, cuda builtin"
const char *track_row_name(Arena *arena, const Track *track);

const char *track_case(Arena *arena, const Track *track);      // briefly, with its label
const char *track_precision(Arena *arena, const Track *track); // "fp16 emulated"

// What can differ between two runs besides their results: the driver, the clocks and the like.
enum {
    ENVIRONMENT_VALUE_COUNT = 12
};

typedef struct {
    const Row *before, *now;
} RowPair;

// As in `driver from "535" to "550"`; NULL where that value changed in no pair.
const char *environment_change(Arena *arena, size_t which, const RowPair *pairs, size_t count);

#endif
