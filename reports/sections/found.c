// The findings, in words.
#include "reports/analysis/findings.h"
#include "reports/document/wording.h"
#include "reports/sections/sections.h"

#include <math.h>

static const struct {
    const char *lead, *advice;
} words[FINDING_COUNT] = {
    [FINDING_OVERFLOW] =
        {"Overflow.", "These rows have no speedup. Scale the values down, or keep them in fp32."},
    [FINDING_UNDERFLOW] = {"Values too small for fp16.",
                           "Below 6e-5 a half loses digits. Scale the values up."},
    [FINDING_SPOILED_OPERANDS] = {"These operands do not survive fp16.",
                                  "Their values are too small, or their sums cancel. A scale can "
                                  "mend only the first."},
    [FINDING_STALLED_SUM] = {"A sum stalled.",
                             "A half sum stops growing at 2048 times its terms. Sum in fp32."},
    [FINDING_ORTHOGONALITY] = {"Orthogonality lost.",
                               "A small residual does not make this Q fit to solve with."},
    [FINDING_COARSE_FP32] =
        {"fp32 has fp16's error.",
         "The library may be using TF32 or halves, and is then no true baseline."},
    [FINDING_SLOWER] = {"Slower than fp32.", ""},
    [FINDING_ODD_SIZE] = {"Tensor cores lost to an odd size.", "Pad the sizes to multiples of 8."},
    [FINDING_LAUNCH] = {"Launch cost dominates.", "No precision can help much."},
    [FINDING_BELOW_PEAK] = {"Far below the ceiling.",
                            "That points to the kernel, not to the device or the precision."},
    [FINDING_ABOVE_PEAK] = {"Above the ceiling.",
                            "The device was probably slowed while its ceilings were measured. "
                            "Repeat the run before you rely on the limits and causes."},
    [FINDING_THROTTLED] = {"Throttled.", "These times are longer than the device's best."},
    [FINDING_SHARED] = {"The device was shared.", "Another process may have slowed these rows."},
    [FINDING_NOISY] = {"Noisy.", "Repeat on an idle machine, or raise --max-time."},
    [FINDING_WITHIN_NOISE] = {"No clear difference.",
                              "Claim neither a gain nor a loss from these."},
    [FINDING_MIXED_ALGORITHMS] = {"The algorithms differ.",
                                  "Winograd and FFT do fewer operations and round more, so that "
                                  "ratio and error are not the precision's alone."},
    [FINDING_UNBACKED] = {"The model is less sure.", "The CSV gives each row's reason."},
};

static const char *cause_of_loss(Arena *arena, const Finding *finding) {
    const Row *baseline = finding->results->baseline;
    const Split split = split_speedup(finding->row, baseline);
    if (split.factors[FACTOR_ARITHMETIC] < split.factors[FACTOR_REMAINDER]) {
        return arena_text(arena, "this device's half arithmetic runs at %s",
                          rate_text(arena, arithmetic_gain(finding->row, baseline)));
    }
    if (finding->row->source == SOURCE_MODELLED) {
        return "that is the library's efficiency, not the ceilings";
    }
    return "the ceilings do not explain that, so it lies in the kernels";
}

// What the worst instance shows.
static const char *evidence(Arena *arena, const DeviceResults *device, FindingKind kind,
                            const Finding *finding) {
    const Row *row = finding->row;
    const Speedup speedup = speedup_of(row, finding->results->baseline);
    switch (kind) {
    case FINDING_OVERFLOW:
        return *row->result.outcome.message ? row->result.outcome.message
                                            : "the result is not finite";
    case FINDING_UNBACKED:
        return row->result.outcome.message;
    case FINDING_UNDERFLOW:
    case FINDING_SPOILED_OPERANDS:
    case FINDING_STALLED_SUM:
    case FINDING_COARSE_FP32:
        return arena_text(arena, "the error is %s", word_error(finding->value).text);
    case FINDING_ORTHOGONALITY:
        return arena_text(arena, "Q is %s from orthogonal", word_error(finding->value).text);
    case FINDING_SLOWER:
        return arena_text(arena, "it takes %s as long as %s fp32; %s",
                          word_ratio(finding->value).text, kernel_name(finding->results->baseline),
                          cause_of_loss(arena, finding));
    case FINDING_ODD_SIZE:
        return arena_text(
            arena, "it takes %s as long as the larger %s", word_ratio(finding->value).text,
            case_shape(arena, device, padded_neighbour(device, finding->results)->subject));
    case FINDING_LAUNCH:
        return arena_text(arena, "a call takes %s, and its work only %s",
                          word_seconds(row->result.timing.median_s).text,
                          word_seconds(row->result.timing.median_s / finding->value).text);
    case FINDING_BELOW_PEAK:
        return arena_text(arena, "it reaches %.2g%% of the ceiling", 100 / finding->value);
    case FINDING_ABOVE_PEAK:
        return arena_text(arena, "it reaches %.0f%% of the arithmetic ceiling",
                          100 * finding->value);
    case FINDING_MIXED_ALGORITHMS:
        return arena_text(arena, "%s sets \"%s\" against fp32's \"%s\"",
                          word_ratio(speedup.ratio).text, row->result.algorithm,
                          finding->results->baseline->result.algorithm);
    case FINDING_THROTTLED:
        return arena_text(arena, "the device reported %s", row->result.conditions.throttle);
    case FINDING_SHARED:
        return arena_text(arena, "%.0f other %s on it", finding->value,
                          finding->value > 1 ? "processes were" : "process was");
    case FINDING_NOISY:
        return arena_text(arena, "its times spread by %.0f%%", 100 * finding->value);
    default:
        return arena_text(arena, "%s is within %s (%s)", word_ratio(speedup.ratio).text,
                          doubt_of(device), interval_text(arena, speedup.low, speedup.high));
    }
}

static const char *advice_for(FindingKind kind, const Finding *finding) {
    const bool odd =
        precisions[finding->row->precision].needs_tensor_cores && case_is_odd(finding->results);
    return kind == FINDING_BELOW_PEAK && odd
               ? "An odd size can lose the tensor cores: pad the sizes to multiples of 8."
               : words[kind].advice;
}

void add_findings(Document *document, const DeviceResults *device) {
    Arena *arena = document->arena;
    bool opened = false;
    for (FindingKind kind = 0; kind < FINDING_COUNT; kind++) {
        const Finding finding = find(device, kind);
        if (finding.cases == 0) {
            continue;
        }
        if (!opened) {
            document_add_fold(document, PRIORITY_ESSENTIAL, "Findings");
            opened = true;
        }
        const char *others = finding.cases == 1
                                 ? ""
                                 : arena_text(arena, "%zu cases, in %s. ", finding.cases,
                                              precision_list(arena, finding.in));
        document_add(document, BLOCK_ITEM, "%sOn %s %s %s, %s. %s", others,
                     case_name(arena, device, finding.results->subject),
                     device->modelled ? "in" : arena_text(arena, "with %s", finding.row->impl),
                     precisions[finding.row->precision].name,
                     evidence(arena, device, kind, &finding), advice_for(kind, &finding));
        document_lead(document, "%s", words[kind].lead);
    }
}
