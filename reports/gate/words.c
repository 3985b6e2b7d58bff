#include "reports/gate/words.h"

#include "reports/document/wording.h"

const char *const verdict_names[VERDICT_COUNT] = {[VERDICT_BROKEN] = "broken",
                                                  [VERDICT_VANISHED] = "vanished",
                                                  [VERDICT_LESS_ACCURATE] = "less accurate",
                                                  [VERDICT_SLOWER] = "slower",
                                                  [VERDICT_FASTER] = "faster",
                                                  [VERDICT_NOISY] = "within noise",
                                                  [VERDICT_NEW] = "new",
                                                  [VERDICT_MENDED] = "ok now",
                                                  [VERDICT_SKIPPED] = "skipped",
                                                  [VERDICT_DROPPED] = "dropped earlier",
                                                  [VERDICT_UNSUPPORTED] = "unsupported",
                                                  [VERDICT_NOT_OK] = "still not ok",
                                                  [VERDICT_SAME] = "unchanged"};

static const char *between(Arena *arena, const char *before, const char *text, const char *after) {
    return *text ? arena_text(arena, "%s%s%s", before, text, after) : "";
}

const char *track_setting(Arena *arena, const Track *track) {
    const Row *row = track->latest;
    return arena_text(arena, "%s, %s %s%s%s%s", row->device,
                      track->is_twin ? row->device_id : row->backend, row->impl,
                      row->threads >= 1 ? arena_text(arena, ", %.0f thread%s", row->threads,
                                                     row->threads > 1 ? "s" : "")
                                        : "",
                      row->cache == CACHE_COLD ? ", cold cache" : "",
                      row->source == SOURCE_MODELLED ? ", modelled" : "");
}

static const Problem usual = {.inputs = INPUTS_UNIFORM, .scale = 1, .seed = 1};

const char *track_row_name(Arena *arena, const Track *track) {
    const Case *subject = &track->latest->subject;
    const Problem *problem = &subject->problem;
    const bool is_usual = problem->inputs == usual.inputs && problem->scale == usual.scale &&
                          problem->seed == usual.seed;
    return arena_text(arena, "%s %s %s%s%s%s%s", workloads[problem->shape.workload]->name,
                      shape_text(&problem->shape).text, precisions[track->latest->precision].name,
                      between(arena, " \"", subject->label, "\""),
                      is_usual ? "" : between(arena, " (", operands_text(arena, problem), ")"),
                      between(arena, " on ", subject->operands, ""),
                      between(arena, " of ", subject->network, ""));
}

const char *track_case(Arena *arena, const Track *track) {
    const Case *subject = &track->latest->subject;
    const char *values = case_checks_a_layer(subject) ? subject->operands : ""; // else in the name
    return arena_text(arena, "%s%s%s", case_name(arena, &(DeviceResults){.usual = &usual}, subject),
                      between(arena, " on ", operands_in_brief(values).text, ""),
                      between(arena, " of ", file_base_name(subject->network), ""));
}

const char *track_precision(Arena *arena, const Track *track) {
    const Row *row = track->latest;
    return arena_text(arena, "%s%s", precisions[row->precision].name,
                      row->result.arithmetic == ARITHMETIC_EMULATED ? " emulated" : "");
}

static const char *status_of(Arena *arena, const Row *row) {
    const Error *outcome = &row->result.outcome;
    return arena_text(arena, "%s%s", status_names[outcome->status],
                      between(arena, ": ", outcome->message, ""));
}

static const char *change_text(Arena *arena, const TimeChange *change) {
    return arena_text(arena, "its %s went from %s to %s, %s; the limit is %s",
                      change->measure == MEASURE_FASTEST ? "fastest sample" : "median",
                      word_seconds(change->old_s).text, word_seconds(change->new_s).text,
                      word_ratio(change->ratio).text, word_ratio(change->limit).text);
}

static const char *breakage_text(Arena *arena, const Judgement *judgement) {
    const Row *now = judgement->track->now;
    if (now->result.outcome.status != STATUS_OK) {
        return track_was_ok(judgement->track)
                   ? arena_text(arena, "it was ok, and is now %s", status_of(arena, now))
                   : arena_text(arena, "its status is %s", status_of(arena, now));
    }
    return now->result.arithmetic != judgement->before->result.arithmetic
               ? "its arithmetic was the hardware's own, and is now emulated"
               : "it says ok, but has lost its time or its error";
}

const char *judgement_text(Arena *arena, const Judgement *judgement) {
    const Row *now = judgement->track->now;
    const Row *before = judgement->before;
    const Growth *growth = &judgement->growth;
    switch (judgement->verdict) {
    case VERDICT_BROKEN:
        return breakage_text(arena, judgement);
    case VERDICT_VANISHED:
    case VERDICT_DROPPED:
        return arena_text(arena, "it was %s, and the new run has no such row%s",
                          status_names[before->result.outcome.status],
                          case_checks_a_layer(&before->subject) ? ", which only --model makes"
                                                                : "");
    case VERDICT_LESS_ACCURATE:
        return arena_text(arena, "its %s grew from %.3g to %.3g%s", growth->column, growth->before,
                          growth->now,
                          judgement->change.is_slower
                              ? between(arena, ", and ", change_text(arena, &judgement->change), "")
                              : "");
    case VERDICT_SLOWER:
    case VERDICT_FASTER:
    case VERDICT_NOISY:
        return change_text(arena, &judgement->change);
    case VERDICT_MENDED:
        return arena_text(
            arena, "it was %s",
            status_of(arena, judgement->track->past[judgement->track->past_count - 1].row));
    case VERDICT_SKIPPED:
    case VERDICT_UNSUPPORTED:
        return now->result.outcome.message;
    case VERDICT_SAME:
        return "";
    default:
        return status_of(arena, now);
    }
}

const char *gate_summary(Arena *arena, const Gate *gate) {
    size_t kinds = 0;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        kinds += gate->counts[verdict] > 0;
    }
    const char *summary = "";
    size_t index = 0;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (gate->counts[verdict] > 0) {
            summary = arena_text(arena, "%s%s%zu %s", summary, list_separator(index++, kinds),
                                 gate->counts[verdict], verdict_names[verdict]);
        }
    }
    return summary;
}
