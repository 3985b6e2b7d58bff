// What became of each row between a baseline and a new run. Nothing here is worded.
#ifndef REPORTS_GATE_VERDICT_H
#define REPORTS_GATE_VERDICT_H

#include "history/growth.h"
#include "history/history.h"
#include "history/time_change.h"

typedef enum {
    VERDICT_BROKEN, // it has failed; or it was ok, and is not or has lost its time or its error
    VERDICT_VANISHED,
    VERDICT_LESS_ACCURATE,
    VERDICT_SLOWER,
    // The rest pass.
    VERDICT_FASTER,
    VERDICT_NOISY, // slower by more than the threshold, but within the noise
    VERDICT_NEW,
    VERDICT_FIXED,
    VERDICT_SKIPPED,
    VERDICT_DROPPED,     // the baseline's last run lacked it, as most did
    VERDICT_UNSUPPORTED, // on both sides, as tensor cores are on a CPU
    VERDICT_NOT_OK,      // and neither was it before
    VERDICT_SAME,
    VERDICT_COUNT
} Verdict;

static inline bool verdict_fails(Verdict verdict) {
    return verdict <= VERDICT_SLOWER;
}

typedef struct {
    const Track *track;
    const Row *before; // the baseline's latest that is ok, or else its latest; or NULL
    Verdict verdict;
    TimeChange change;
    ErrorGrowth growth;
} Judgement;

// The tracks of one device, implementation, cache and number of threads.
typedef struct {
    const Judgement *judgements;
    size_t count;
    size_t old_rows, new_rows, vanished, failures;
} GateSetting;

typedef struct {
    History history;
    GateSetting *settings;
    size_t setting_count;
    Judgement *judgements; // one for each track
    double threshold;
    size_t counts[VERDICT_COUNT];
    size_t matched, timed, failures;
    size_t judged; // rows whose time or error was compared, or that overflow as they did
} Gate;

// The first `old` rows are the baseline. Where the arena fails, nothing is matched.
Gate gate_judge(Arena *arena, const Row *rows, size_t old, size_t count, double threshold);

static inline bool gate_passes(const Gate *gate) {
    return gate->judged > 0 && gate->failures == 0;
}

#endif
