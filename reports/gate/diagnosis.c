// Faults of a whole setting: a slower machine, or another device.
#include "reports/gate/outputs.h"

#include <math.h>
#include <string.h>

#define ALIKE 1.5 // the greatest ratio over the least

enum {
    FEWEST_ROWS_ALIKE = 2,
    MOST_DIAGNOSES = 8
};

// Returns whether all the rows that have two times slowed by about one ratio, and says so.
static bool add_if_slowed_alike(Document *document, const GateSetting *setting) {
    size_t timed = 0;
    bool all_slower = true;
    bool all_on_other_hosts = true;
    double least = NAN;
    double greatest = NAN;
    for (const Judgement *each = setting->judgements; each < setting->judgements + setting->count;
         each++) {
        const Row *now = each->track->now;
        if (now && each->before && !isnan(each->change.ratio)) {
            timed++;
            all_slower &= each->change.is_slower;
            all_on_other_hosts &= strcmp(now->host, each->before->host) != 0;
            least = fmin(least, each->change.ratio);
            greatest = fmax(greatest, each->change.ratio);
        }
    }
    if (timed < FEWEST_ROWS_ALIKE || !all_slower || greatest > ALIKE * least) {
        return false;
    }
    document_add(document, BLOCK_PARAGRAPH,
                 all_on_other_hosts ? "Every row slowed alike, by about %s, on another host than "
                                      "the baseline's (%s). Suspect that machine first."
                                    : "Every row slowed alike, by about %s (%s). Suspect what they "
                                      "share: the machine, its driver or the build.",
                 word_ratio(sqrt(least * greatest)).text,
                 track_setting(document->arena, setting->judgements->track));
    return true;
}

// The new setting that stands where `lost` stood, or NULL.
static const Track *replacement_of(const Track *lost, const Gate *gate) {
    for (const GateSetting *each = gate->settings; each < gate->settings + gate->setting_count;
         each++) {
        const Row *row = each->judgements->track->latest;
        if (each->old_rows == 0 && strcmp(row->backend, lost->latest->backend) == 0 &&
            strcmp(row->impl, lost->latest->impl) == 0) {
            return each->judgements->track;
        }
    }
    return NULL;
}

static void add_replacement(Document *document, const Track *lost, const Track *found) {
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
    const char *named_device = "";
    for (size_t i = 0, shown = 0; i < gate->setting_count && shown < MOST_DIAGNOSES; i++) {
        const GateSetting *setting = &gate->settings[i];
        const Track *track = setting->judgements->track;
        if (add_if_slowed_alike(document, setting)) {
            shown++;
        } else if (setting->new_rows == 0 && setting->vanished > 0 &&
                   strcmp(track->latest->device, named_device) != 0) {
            const Track *found = replacement_of(track, gate);
            shown++;
            if (found) {
                add_replacement(document, track, found);
                named_device = track->latest->device;
            }
        }
    }
}
