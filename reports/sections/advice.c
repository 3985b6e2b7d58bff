// Which precision to use on one device, and everything that qualifies that.
#include "reports/analysis/findings.h"
#include "reports/analysis/profile.h"
#include "reports/document/wording.h"
#include "reports/sections/sections.h"

#include <math.h>

#define WORTH_NAMING 1.1

static bool has_only_tiny_cases(const Gain *gains) {
    return gains[BOUND_COMPUTE].count + gains[BOUND_BANDWIDTH].count + gains[BOUND_UNKNOWN].count ==
           0;
}

static void tell_why_fp32(Document *document, const PrecisionProfile *best) {
    bool useless = false;
    bool unsure = false;
    for (const Gain *gain = best->gains; gain < best->gains + BOUND_COUNT; gain++) {
        useless |= gain->useless;
        unsure |= gain->speedup.ratio >= WORTH_NAMING && isnan(gain->speedup.low);
    }
    if (useless) {
        document_add(document, BLOCK_PARAGRAPH, "No half precision is both faster and usable.");
        document_lead(document, "Stay with fp32.");
    } else if (has_only_tiny_cases(best->gains)) {
        document_add(document, BLOCK_PARAGRAPH, "The cost of a call hides what a precision does.");
        document_lead(document, "These cases are too small to choose by.");
    } else if (unsure) {
        document_add(document, BLOCK_PARAGRAPH, "The gain has no interval. Raise --max-time.");
        document_lead(document, "There are too few samples to choose by.");
    } else {
        document_add(document, BLOCK_PARAGRAPH,
                     "No half precision is clearly faster on the largest cases.");
        document_lead(document, "Stay with fp32%s.",
                      best->memory_share >= 1 ? "" : ", unless memory is short");
    }
}

static void tell_why_half(Document *document, const Profile *profile) {
    const PrecisionProfile *fastest = &profile->of[profile->fastest];
    const Gain *compute = &fastest->gains[BOUND_COMPUTE];
    const char *name = precisions[profile->fastest].name;
    if (profile->fastest != profile->safe) {
        document_add(document, BLOCK_PARAGRAPH,
                     "It sums in fp16, so its error grows with the length of a sum; where that "
                     "matters, use %s.",
                     precisions[profile->safe].name);
        document_lead(document, "Use %s if its error will do.", name);
    } else if (compute->count > 0 && (compute->speedup.ratio < WORTH_NAMING || !compute->gains) &&
               fastest->gains[BOUND_BANDWIDTH].gains) {
        document_add(document, BLOCK_PARAGRAPH, "Elsewhere it gains little or nothing.");
        document_lead(document, "Use %s where bandwidth is the limit.", name);
    } else {
        document_add(document, BLOCK_PARAGRAPH, "It keeps fp32 sums.");
        document_lead(document, "Use %s.", name);
    }
    if (fastest->losses > 0) {
        document_continue(document, " %s is slower on %zu of %s, down to %s.", name,
                          fastest->losses, word_count(fastest->compared, "case").text,
                          word_ratio(fastest->worst).text);
    }
    if (fastest->failures > 0) {
        document_continue(document, " Check its results: %s failed on %s.", name,
                          word_count(fastest->failures, "case").text);
    }
}

const char *useless_results(Arena *arena, const DeviceResults *device) {
    static const struct {
        FindingKind kind;
        const char *words;
    } troubles[] = {{FINDING_OVERFLOW, "overflow"},
                    {FINDING_UNDERFLOW, "values too small"},
                    {FINDING_SPOILED_OPERANDS, "an error over 1%"},
                    {FINDING_STALLED_SUM, "stalled sums"}};
    const char *list = "";
    for (size_t i = 0; i < COUNT_OF(troubles); i++) {
        const Finding finding = find(device, troubles[i].kind);
        if (finding.cases > 0) {
            list = arena_text(arena, "%s%s%s on %s (%s)", list, *list ? ", " : "",
                              troubles[i].words, word_count(finding.cases, "case").text,
                              precision_list(arena, finding.in));
        }
    }
    return list;
}

void add_advice(Document *document, const DeviceResults *device) {
    const Profile *profile = device->profile;
    if (!profile->has_speedup) {
        document_add(document, BLOCK_PARAGRAPH,
                     "No case has a correct time, from hardware arithmetic, in both fp32 and a "
                     "half precision.");
        document_lead(document, "There is no speedup to report.");
    } else if (profile->fastest == PRECISION_FP32) {
        tell_why_fp32(document, &profile->of[profile_subject(profile)]);
    } else {
        tell_why_half(document, profile);
    }
    const char *useless = useless_results(document->arena, device);
    if (*useless) {
        document_continue(document, " Some results are useless, and count for nothing here: %s.",
                          useless);
    }
    const Finding coarse = find(device, FINDING_COARSE_FP32);
    if (coarse.cases > 0) {
        document_continue(document,
                          " Doubt the baseline: fp32's error reaches %s, so it may be TF32, and "
                          "the gain over true fp32 larger.",
                          word_error(coarse.value).text);
    }
}
