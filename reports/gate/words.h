// How tracks and verdicts are spelled, so that every output agrees.
#ifndef REPORTS_GATE_WORDS_H
#define REPORTS_GATE_WORDS_H

#include "reports/gate/verdict.h"

extern const char *const verdict_names[VERDICT_COUNT];

// Together these two tell every track from every other, in the same words each night.
const char *track_setting(Arena *arena, const Track *track); // "Tesla P100, cuda builtin"
const char *track_row_name(Arena *arena, const Track *track);

const char *track_case(Arena *arena, const Track *track);      // briefly, with its label
const char *track_precision(Arena *arena, const Track *track); // "fp16 emulated"

const char *judgement_text(Arena *arena,
                           const Judgement *judgement); // why; "" where it is the same

const char *gate_summary(Arena *arena, const Gate *gate); // "2 slower, 1 new and 12 unchanged"

#endif
