// What a framework gets, in words. Each result has a rule.
#ifndef REPORTS_DOCUMENT_FRAMEWORK_WORDING_H
#define REPORTS_DOCUMENT_FRAMEWORK_WORDING_H

#include "reports/analysis/frameworks.h"

#define FAR_SLOWER 0.5 // of fp32's speed

// Clauses in lower case, without a full stop.
const char *framework_why(Arena *arena, const FrameworkResult *result); // "it sums in fp32, ..."

// Why it gets less than the card's best.
const char *framework_why_less(Arena *arena, const FrameworkResult *result);
const char *framework_cure(Arena *arena, const FrameworkResult *result); // "set ...", or ""

// Whole sentences: the speedup, why, the cure, and what to doubt.
const char *framework_text(Arena *arena, const FrameworkGain *gain);

bool framework_gain_varies(const FrameworkGain *gain); // enough to give its range too

// One sentence each, or "".
const char *framework_evidence_text(Arena *arena, const FrameworkResult *result);
const char *framework_doubt_text(Arena *arena, const FrameworkResult *result);

#endif
