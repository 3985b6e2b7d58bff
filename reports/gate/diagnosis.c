#include "reports/gate/diagnosis.h"

#include "reports/document/wording.h"
#include "reports/gate/words.h"

#include <math.h>
#include <string.h>

#define ALIKE 1.5 // the greatest ratio over the least

enum {
    FEWEST_ROWS_ALIKE = 2,
    MOST_DIAGNOSES = 8
};

// The rows of one device, implementation, cache and number of threads.
typedef struct {
    const Track *first;
    size_t old_rows, new_rows, vanished;
    size_t timed, slower, on_other_hosts;
    double least_ratio, greatest_ratio;
} SettingSummary;

static SettingSummary summarise(const Judgement *judgements, size_t count) {
    SettingSummary summary = {judgements->track, .least_ratio = NAN, .greatest_ratio = NAN};
    for (const Judgement *each = judgements; each < judgements + count; each++) {
        const Row *now = each->track->now;
        summary.old_rows += each->before != NULL;
        summary.new_rows += now != NULL;
        summary.vanished += each->verdict == VERDICT_VANISHED;
        if (now && each->before && !isnan(each->change.ratio)) {
            summary.timed++;
            summary.slower += each->change.is_slower;
            summary.on_other_hosts += strcmp(now->host, each->before->host) != 0;
            summary.least_ratio = fmin(summary.least_ratio, each->change.ratio);
            summary.greatest_ratio = fmax(summary.greatest_ratio, each->change.ratio);
        }
    }
    return summary;
}

static bool has_slowed_alike(const SettingSummary *summary) {
    return summary->timed >= FEWEST_ROWS_ALIKE && summary->slower == summary->timed &&
           summary->greatest_ratio <= ALIKE * summary->least_ratio;
}

static void tell_of_common_slowdown(Document *document, const SettingSummary *summary) {
    const char *setting = track_setting(document->arena, summary->first);
    const Word ratio = word_ratio(sqrt(summary->least_ratio * summary->greatest_ratio));
    if (summary->on_other_hosts == summary->timed) {
        document_add(
            document, BLOCK_PARAGRAPH,
            "Every row slowed alike, by about %s, on another host than the baseline's (%s). "
            "Suspect that machine first.",
            ratio.text, setting);
    } else {
        document_add(document, BLOCK_PARAGRAPH,
                     "Every row slowed alike, by about %s (%s). Suspect what they share: the "
                     "machine, its driver or the build.",
                     ratio.text, setting);
    }
}

// The new setting that stands where `lost` stood, or NULL.
static const Track *replacement_of(const Track *lost, const SettingSummary *all, size_t count) {
    for (const SettingSummary *each = all; each < all + count; each++) {
        const Row *row = each->first->latest;
        if (each->old_rows == 0 && strcmp(row->backend, lost->latest->backend) == 0 &&
            strcmp(row->impl, lost->latest->impl) == 0) {
            return each->first;
        }
    }
    return NULL;
}

static void tell_of_replacement(Document *document, const Track *lost, const Track *found) {
    if (strcmp(lost->latest->device, found->latest->device) != 0) {
        document_add(document, BLOCK_PARAGRAPH,
                     "The baseline ran on %s, and the new run on %s. One device cannot gate "
                     "another: keep a baseline for each.",
                     lost->latest->device, found->latest->device);
    } else {
        document_add(
            document, BLOCK_PARAGRAPH,
            "The baseline ran as \"%s\", and the new run as \"%s\". `fp16bench --like OLD` "
            "repeats a baseline's settings.",
            track_setting(document->arena, lost), track_setting(document->arena, found));
    }
}

void add_diagnosis(Document *document, const Gate *gate) {
    const History *history = &gate->history;
    SettingSummary *all = arena_take(document->arena, history->count, sizeof *all);
    size_t count = 0;
    for (size_t next = 0, span = 0; all && next < history->count; next += span) {
        span = history_setting_span(history, next);
        all[count++] = summarise(gate->judgements + next, span);
    }
    const char *named_device = "";
    for (size_t i = 0, told = 0; i < count && told < MOST_DIAGNOSES; i++) {
        const Track *track = all[i].first;
        if (has_slowed_alike(&all[i])) {
            tell_of_common_slowdown(document, &all[i]);
            told++;
        } else if (all[i].new_rows == 0 && all[i].vanished > 0 &&
                   strcmp(track->latest->device, named_device) != 0) {
            const Track *found = replacement_of(track, all, count);
            told++;
            if (found) {
                tell_of_replacement(document, track, found);
                named_device = track->latest->device;
            }
        }
    }
}
