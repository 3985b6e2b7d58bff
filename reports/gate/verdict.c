#include "reports/gate/verdict.h"

#include <math.h>
#include <string.h>

// Another order of the same sums moves an error by a few percent.
#define ERROR_GROWTH 1.25
#define LEAST_ERROR 0x1p-24 // one rounding in fp32

static bool is_ok(const Row *row) {
    return row && row->result.outcome.status == STATUS_OK;
}

// A library that cannot be set to the threads is skipped too, but that is a loss.
static bool is_skipped_for_time(const Row *row) {
    const Error *outcome = &row->result.outcome;
    return outcome->status == STATUS_SKIPPED && !strstr(outcome->message, "--threads");
}

static Growth growth_of(const Pair *pair) {
    static const struct {
        const char *column;
        size_t offset;
    } figures[] = {{"nonfinite", offsetof(Accuracy, nonfinite)},
                   {"orthogonality", offsetof(Accuracy, orthogonality)},
                   {"error", offsetof(Accuracy, error)}};
    Growth growth = {.has_grown = false};
    for (size_t i = 0; i < COUNT_OF(figures) && !growth.has_grown; i++) {
        growth = (Growth){figures[i].column, NAN, NAN, false};
        for (size_t j = 0; j <= pair->baseline.count; j++) {
            const bool is_old = j < pair->baseline.count;
            const Row *row = is_old ? pair->baseline.rows[j] : pair->now;
            double value = NAN;
            if (row) {
                memcpy(&value, (const char *)&row->result.accuracy + figures[i].offset,
                       sizeof value);
            }
            *(is_old ? &growth.before : &growth.now) = is_old ? fmax(growth.before, value) : value;
        }
        growth.has_grown = growth.now > ERROR_GROWTH * growth.before && growth.now > LEAST_ERROR;
    }
    return growth;
}

static bool has_lost_a_figure(const Result *before, const Result *now) {
    return (isnan(now->timing.median_s) && !isnan(before->timing.median_s)) ||
           (isnan(now->accuracy.error) && !isnan(before->accuracy.error)) ||
           (isnan(now->accuracy.orthogonality) && !isnan(before->accuracy.orthogonality));
}

static Verdict verdict_of(const Gate *gate, const Judgement *judgement) {
    const Row *before = judgement->before;
    const Row *now = judgement->track->now;
    if (!now) {
        return track_is_current(&gate->history, judgement->track) ? VERDICT_VANISHED
                                                                  : VERDICT_DROPPED;
    }
    if (!before) {
        return VERDICT_NEW;
    }
    if (is_skipped_for_time(now)) {
        return VERDICT_SKIPPED;
    }
    if (now->result.outcome.status == STATUS_UNSUPPORTED &&
        before->result.outcome.status == STATUS_UNSUPPORTED) {
        return VERDICT_UNSUPPORTED;
    }
    if (!is_ok(now)) {
        return is_ok(before) ? VERDICT_BROKEN : VERDICT_NOT_OK;
    }
    if (is_ok(before) && has_lost_a_figure(&before->result, &now->result)) {
        return VERDICT_BROKEN;
    }
    if (judgement->growth.has_grown || judgement->shift.is_slower) {
        return judgement->growth.has_grown ? VERDICT_LESS_ACCURATE : VERDICT_SLOWER;
    }
    if (!is_ok(before)) {
        return VERDICT_MENDED;
    }
    if (judgement->shift.is_faster) {
        return VERDICT_FASTER;
    }
    return judgement->shift.ratio > gate->threshold ? VERDICT_NOISY : VERDICT_SAME;
}

static void judge_case(Gate *gate, size_t first, size_t count, const Noise *noise) {
    const Track *tracks = gate->history.tracks + first;
    Pair pairs[PRECISION_COUNT] = {{.now = NULL}};
    Shift shifts[PRECISION_COUNT];
    for (size_t i = 0; i < count; i++) {
        pairs[i] = (Pair){baseline_of(tracks[i].past, tracks[i].past_count),
                          is_ok(tracks[i].now) ? tracks[i].now : NULL};
    }
    shifts_of_case(pairs, count, noise, gate->threshold, shifts);
    for (size_t i = 0; i < count; i++) {
        Judgement *judgement = &gate->judgements[first + i];
        *judgement = (Judgement){.track = &tracks[i],
                                 .before = track_last_word(&tracks[i]),
                                 .shift = shifts[i],
                                 .growth = growth_of(&pairs[i])};
        judgement->verdict = verdict_of(gate, judgement);
        gate->counts[judgement->verdict]++;
        gate->failures += verdict_fails(judgement->verdict);
        gate->matched += judgement->before && tracks[i].now;
        gate->timed += !isnan(shifts[i].ratio);
    }
}

Gate gate_judge(Pool *pool, const Row *rows, size_t old, size_t count, double threshold) {
    Gate gate = {.history = history_of(pool, rows, old, count), .threshold = threshold};
    const History *history = &gate.history;
    gate.judgements = pool_take(pool, history->count, sizeof *gate.judgements);
    for (size_t next = 0; gate.judgements && next < history->count;) {
        const size_t end = next + history_setting_span(history, next);
        const Noise noise = noise_of(pool, history->tracks + next, end - next);
        for (size_t span = 0; next < end; next += span) {
            span = history_case_span(history, next);
            judge_case(&gate, next, span, &noise);
        }
    }
    return gate;
}
