// How tracks and verdicts are spelled, so that every output agrees.
#ifndef REPORTS_GATE_WORDS_H
#define REPORTS_GATE_WORDS_H

#include "reports/gate/verdict.h"

extern const char *const verdict_names[VERDICT_COUNT];

// Together these two tell every track from every other, in the same words each night.
const char *track_setting(Pool *pool, const Track *track); // "Tesla P100, cuda builtin"
const char *track_row_name(Pool *pool, const Track *track);

const char *track_case(Pool *pool, const Track *track);      // briefly, with its label
const char *track_precision(Pool *pool, const Track *track); // "fp16 emulated"

const char *judgement_text(Pool *pool, const Judgement *judgement); // why; "" where it is the same

const char *gate_summary(Pool *pool, const Gate *gate); // "2 slower, 1 new and 12 unchanged"

#endif
