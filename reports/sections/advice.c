// Which precision to use on one device, and everything that qualifies that.
#include "reports/sections/sections.h"

#define WORTH_NAMING 1.1

static void advise_fp32(Document *document, const PrecisionProfile *best) {
    bool useless = false;
    bool unsure = false;
    for (const BoundGain *gain = best->gains; gain < best->gains + BOUND_COUNT; gain++) {
        useless |= gain->useless;
        unsure |= gain->speedup.ratio >= WORTH_NAMING && isnan(gain->speedup.low);
    }
    if (useless) {
        document_add(document, BLOCK_PARAGRAPH, "No reduced precision is both faster and usable.");
        document_lead(document, "Stay with fp32.");
    } else if (has_only_tiny_cases(best)) {
        document_add(document, BLOCK_PARAGRAPH, "The cost of a call hides what a precision does.");
        document_lead(document, "These cases are too small to choose by.");
    } else if (unsure) {
        document_add(document, BLOCK_PARAGRAPH, "The gain has no interval. Raise --max-time.");
        document_lead(document, "There are too few samples to choose by.");
    } else {
        document_add(document, BLOCK_PARAGRAPH,
                     "No reduced precision is clearly faster on the largest cases.");
        document_lead(document, best->metrics[METRIC_MEMORY_SHARE].median >= 1
                                    ? "Stay with fp32."
                                    : "Stay with fp32, unless memory is short.");
    }
}

static void advise_reduced(Document *document, const DeviceProfile *profile) {
    const PrecisionProfile *fastest = &profile->of[profile->fastest];
    const BoundGain *compute = &fastest->gains[BOUND_COMPUTE];
    const char *name = precisions[profile->fastest].name;
    if (profile->fastest != profile->safe) {
        const Precision accurate =
            has_coarse_operands(profile->safe) ? PRECISION_FP32 : profile->safe;
        document_add(document, BLOCK_PARAGRAPH,
                     "It sums in %s, so its error grows with the length of a sum; where that "
                     "matters, use %s.",
                     formats[precisions[profile->fastest].accumulator].name,
                     precisions[accurate].name);
        document_lead(document, "Use %s if its error will do.", name);
    } else if (compute->count > 0 && (compute->speedup.ratio < WORTH_NAMING || !compute->gains) &&
               fastest->gains[BOUND_BANDWIDTH].gains) {
        document_add(document, BLOCK_PARAGRAPH, "Elsewhere it gains little or nothing.");
        document_lead(document, "Use %s where bandwidth is the limit.", name);
    } else {
        document_add(document, BLOCK_PARAGRAPH, "It sums in %s.",
                     formats[precisions[profile->fastest].accumulator].name);
        document_lead(document, "Use %s.", name);
    }
    if (has_coarse_operands(profile->fastest)) {
        document_continue(document,
                          " %s keeps only %.0f significant bits, so check that its error will do.",
                          format_name(profile->fastest), -log2(operand_roundoff(profile->fastest)));
    }
    if (fastest->losses > 0) {
        document_continue(document, " %s is slower on %zu of %s, down to %s.", name,
                          fastest->losses,
                          word_count(fastest->metrics[METRIC_SPEEDUP].count, "case").text,
                          word_ratio(fastest->worst).text);
    }
    if (fastest->failures > 0) {
        document_continue(document, " Check its results: %s failed on %s.", name,
                          word_count(fastest->failures, "case").text);
    }
}

const char *useless_results(Arena *arena, const DeviceProfile *profile) {
    static const struct {
        FindingKind kind;
        const char *words;
    } troubles[] = {{FINDING_OVERFLOW, "overflow"},
                    {FINDING_UNDERFLOW, "values too small"},
                    {FINDING_SPOILED_OPERANDS, "a large error"},
                    {FINDING_STALLED_SUM, "stalled sums"}};
    const char *list = "";
    for (size_t i = 0; i < COUNT_OF(troubles); i++) {
        const Finding finding = profile->findings[troubles[i].kind];
        if (finding.cases > 0) {
            list = join_texts(arena, list, ", ",
                              arena_text(arena, "%s on %s (%s)", troubles[i].words,
                                         word_count(finding.cases, "case").text,
                                         precision_list(arena, finding.precisions)));
        }
    }
    return list;
}

void add_advice(Document *document, const DeviceProfile *profile) {
    if (profile->featured == PRECISION_FP32) {
        document_add(document, BLOCK_PARAGRAPH,
                     "No case has a correct time, from hardware arithmetic, in both fp32 and a "
                     "reduced precision.");
        document_lead(document, "There is no speedup to report.");
    } else if (profile->fastest == PRECISION_FP32) {
        advise_fp32(document, &profile->of[profile->featured]);
    } else {
        advise_reduced(document, profile);
    }
    const char *useless = useless_results(document->arena, profile);
    if (*useless) {
        document_continue(document, " Some results are useless, and count for nothing here: %s.",
                          useless);
    }
    const Finding coarse = profile->findings[FINDING_COARSE_FP32];
    if (coarse.cases > 0) {
        document_continue(document,
                          " Doubt the baseline: fp32's error reaches %s, so it may be TF32, and "
                          "the gain over true fp32 larger.",
                          word_error(coarse.value).text);
    }
}
