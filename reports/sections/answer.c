// The answer for one device: how much faster, where, why, at what cost, and what to use.
#include "reports/analysis/findings.h"
#include "reports/analysis/profile.h"
#include "reports/document/wording.h"
#include "reports/sections/sections.h"

#include <math.h>
#include <string.h>

#define NOTABLE 1.1 // a factor nearer to 1 than this is not named as a cause
#define LARGE_REMAINDER 1.25
#define SLOW_ARITHMETIC 0.5
#define SLOW_BASELINE 0.5 // of its ceiling

static bool is_notable(double factor) {
    return factor >= NOTABLE || factor <= 1 / NOTABLE;
}

// NULL where the peaks allow no change.
static const char *peak_cause(Arena *arena, const Gain *gain, Precision precision) {
    const double bytes = gain->split.factors[FACTOR_BYTES];
    const double arithmetic = gain->split.factors[FACTOR_ARITHMETIC];
    if (is_notable(arithmetic) && (arithmetic < 1 || arithmetic > bytes)) {
        return arena_text(arena, "%s at %s", arithmetic_name(precision),
                          rate_text(arena, arithmetic_gain(gain->largest->best[precision]->row,
                                                           gain->largest->baseline)));
    }
    return is_notable(bytes) ? "half the bytes" : NULL;
}

static const char *remainder_cause(Arena *arena, const Gain *gain) {
    const Row *baseline = gain->largest->baseline;
    const bool loses = gain->split.factors[FACTOR_REMAINDER] < 1;
    const bool odd = loses && case_is_odd(gain->largest);
    if (baseline->source == SOURCE_MODELLED) {
        return odd ? "the odd size and the library's efficiency make"
                   : "the library's efficiency makes";
    }
    if (loses) {
        return odd ? "the odd size or the kernels make" : "the kernels make";
    }
    return peak_share(baseline) < SLOW_BASELINE
               ? arena_text(arena, "a slow baseline, at %.2g%% of its ceiling, makes",
                            100 * peak_share(baseline))
               : "caches or kernels make";
}

static const char *main_cause(Arena *arena, const Gain *gain, Precision precision) {
    const double remainder = gain->split.factors[FACTOR_REMAINDER];
    if (gain->largest->bound == BOUND_LAUNCH) {
        return "the cost of a call dominates, so the precision is not the cause";
    }
    if (isnan(remainder)) {
        return "no ceilings to explain it by";
    }
    const char *cause = peak_cause(arena, gain, precision);
    if (remainder > LARGE_REMAINDER || remainder < 1 / LARGE_REMAINDER) {
        return arena_text(arena, "%s would give %s, but %s it %s", cause ? cause : "the ceilings",
                          word_ratio(gain->split.ratio / remainder).text,
                          remainder_cause(arena, gain), word_ratio(gain->split.ratio).text);
    }
    if (cause) {
        return cause;
    }
    return is_notable(gain->split.ratio) ? "down to the kernels, not the ceilings"
                                         : "the same arithmetic rate";
}

// Those that a call's cost hides are told only where there are no others.
static bool is_told(const Gain *gains, Bound bound) {
    return gains[bound].count > 0 &&
           (bound != BOUND_LAUNCH || gains[BOUND_COMPUTE].count + gains[BOUND_BANDWIDTH].count +
                                             gains[BOUND_UNKNOWN].count ==
                                         0);
}

static bool has_slow_halves(const Profile *profile) {
    return profile->of[PRECISION_FP16].arithmetic_gain < SLOW_ARITHMETIC &&
           profile_subject(profile) != PRECISION_FP16;
}

// "55.0x slower, at 1/64 of fp32's rate"
static const char *slow_halves(Arena *arena, const Profile *profile) {
    const PrecisionProfile *half = &profile->of[PRECISION_FP16];
    const double quoted = half->gains[BOUND_COMPUTE].speedup.ratio;
    const double ratio = isnan(quoted) ? half->worst : quoted;
    return arena_text(arena, "%s%sat %s", ratio < 1 ? word_ratio(1 / ratio).text : "",
                      ratio < 1 ? " slower, " : "", rate_text(arena, half->arithmetic_gain));
}

static bool ran_out_of_memory(const DeviceResults *device) {
    for (size_t i = 0; i < device->count; i++) {
        if (device->all[i].row->result.outcome.status == STATUS_OUT_OF_MEMORY) {
            return true;
        }
    }
    return false;
}

const char *answer_in_a_line(Arena *arena, const DeviceResults *device) {
    const Profile *profile = device->profile;
    const Precision precision = profile_subject(profile);
    const char *useless = useless_results(arena, device);
    if (!profile->has_speedup) {
        const char *otherwise = ran_out_of_memory(device)
                                    ? "out of memory"
                                    : "no case has a time in both fp32 and a half precision";
        return arena_text(arena, "no speedup: %s", *useless ? useless : otherwise);
    }
    const Gain *gains = profile->of[precision].gains;
    const char *line = precisions[precision].name;
    size_t told = 0;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        const Gain *gain = &gains[bound];
        if (is_told(gains, bound)) {
            line =
                arena_text(arena, "%s%s %s%s %s (%s)", line, told++ ? "," : "",
                           word_ratio(gain->speedup.ratio).text, speedup_mark(gain->speedup),
                           bound_names[bound],
                           gain->useless ? "a useless result" : main_cause(arena, gain, precision));
        }
    }
    if (has_slow_halves(profile)) {
        line = arena_text(arena, "%s; avoid fp16, %s", line, slow_halves(arena, profile));
    }
    return *useless ? arena_text(arena, "%s; useless results: %s", line, useless) : line;
}

static void qualify(Document *document, const DeviceResults *device, const Gain *gain,
                    Precision precision) {
    const bool own = finding_holds(device, gain->largest, precision, FINDING_THROTTLED);
    const bool base = finding_holds(device, gain->largest, PRECISION_FP32, FINDING_THROTTLED);
    if (own || base) {
        bool throttled[PRECISION_COUNT] = {[PRECISION_FP32] = base};
        throttled[precision] = own;
        document_continue(document, " The device throttled in %s, so doubt this ratio.",
                          precision_list(document->arena, throttled));
    }
    if (gain->useless) {
        document_continue(document, " The result is useless.");
    }
}

// A larger case may have been passed over.
static const char *largest_of(const DeviceResults *device, const Gain *gain, Precision precision) {
    const Bound bound = gain->largest->bound;
    for (const CaseResults *other = device->cases; other < device->cases + device->case_count;
         other++) {
        if (other->bound == bound && !isnan(case_speedup(other, precision).ratio) &&
            case_is_larger(other, gain->largest, bound)) {
            return "largest regular ";
        }
    }
    return "largest ";
}

static void tell_speed(Document *document, const DeviceResults *device, Precision precision) {
    Arena *arena = document->arena;
    const Gain *gains = device->profile->of[precision].gains;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        const Gain *gain = &gains[bound];
        if (!is_told(gains, bound)) {
            continue;
        }
        document_add(document, BLOCK_ITEM, "On the %s%s case, %s, %s %s %s (%s) over %s fp32: %s.",
                     gain->count > 1 ? largest_of(device, gain, precision) : "", bound_names[bound],
                     case_in_brief(arena, device, gain->largest->subject),
                     precisions[precision].name, device->modelled ? "should give" : "gives",
                     word_ratio(gain->speedup.ratio).text,
                     interval_text(arena, gain->speedup.low, gain->speedup.high),
                     kernel_name(gain->largest->baseline), main_cause(arena, gain, precision));
        qualify(document, device, gain, precision);
        if (gain->count > 1) {
            document_continue(document, " The median of the %zu such cases is %s.", gain->count,
                              word_ratio(gain->median).text);
        }
    }
}

static void tell_cost(Document *document, const Profile *profile, Precision precision) {
    const PrecisionProfile *own = &profile->of[precision];
    if (isnan(own->error)) {
        document_add(document, BLOCK_ITEM, "The error of %s was not computed.",
                     precisions[precision].name);
    } else {
        document_add(document, BLOCK_ITEM, "The median error of %s is %s",
                     precisions[precision].name, word_error(own->error).text);
        if (!isnan(own->error_inputs + own->error_arithmetic)) {
            document_continue(document, " (%s from rounding the inputs, %s from arithmetic)",
                              word_error(own->error_inputs).text,
                              word_error(own->error_arithmetic).text);
        }
        document_continue(document, " and the largest %s", word_error(own->largest_error).text);
        const double wide = profile->of[PRECISION_FP32].error;
        document_continue(document, "%s%s.", isnan(wide) ? "" : "; fp32's median is ",
                          word_error(wide).text);
    }
    if (!isnan(own->memory_share)) {
        document_continue(document, " Its operands take half of fp32's memory");
        if (fabs(own->memory_share - 0.5) >= 0.005) {
            document_continue(document, "; with workspace, it takes %.0f%%",
                              100 * own->memory_share);
        }
        document_continue(document, ".");
    }
}

static void tell_runs(Document *document, const DeviceResults *device) {
    size_t crossed = 0;
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            crossed +=
                !isnan(case_speedup(results, precision).ratio) &&
                strcmp(results->best[precision]->row->run_id, results->baseline->run_id) != 0;
        }
    }
    document_add(document, BLOCK_NOTE, "This merges %zu runs.", device->runs);
    if (device->superseded > 0) {
        document_continue(
            document, " A case that was repeated shows its latest whole run, which leaves out %s.",
            word_count(device->superseded, "row").text);
    }
    if (crossed > 0) {
        document_continue(document, " In %s the fp32 time is from another run.",
                          word_count(crossed, "speedup").text);
    }
}

static void tell_failures(Document *document, const DeviceResults *device) {
    const Row *first = NULL;
    size_t failures = 0;
    for (size_t i = 0; i < device->count; i++) {
        const Row *row = device->all[i].row;
        if (status_is_failure(row->result.outcome.status) && failures++ == 0) {
            first = row;
        }
    }
    if (first) {
        document_add(document, BLOCK_ALARM,
                     "No figure here comes from a failed row. The first is %s %s on %s (%s)%s%s.",
                     first->impl, precisions[first->precision].name,
                     case_name(document->arena, device, &first->subject),
                     status_names[first->result.outcome.status],
                     *first->result.outcome.message ? ": " : "", first->result.outcome.message);
        document_lead(document, "%s failed.", word_count(failures, "row").text);
    }
}

static bool emulates(const DeviceResults *device, Precision precision) {
    for (size_t i = 0; isnan(device->profile->of[precision].typical) && i < device->case_count;
         i++) {
        const Row *row = case_result(&device->cases[i], precision);
        if (row && row->result.arithmetic == ARITHMETIC_EMULATED) {
            return true;
        }
    }
    return false;
}

void add_answer(Document *document, const DeviceResults *device, bool with_advice) {
    const Profile *profile = device->profile;
    const Precision precision = profile_subject(profile);
    tell_failures(document, device);
    if (with_advice) {
        add_advice(document, device);
    }
    if (profile->has_speedup) {
        tell_speed(document, device, precision);
        tell_cost(document, profile, precision);
    }
    if (has_slow_halves(profile)) {
        document_add(document, BLOCK_ITEM, "Avoid fp16: this device's half arithmetic is %s.",
                     slow_halves(document->arena, profile));
    }
    if (emulates(device, PRECISION_FP16)) {
        const double error = profile->of[PRECISION_FP16].error;
        document_add(document, BLOCK_ITEM,
                     "fp16 arithmetic is emulated here, so it has no speedup.");
        if (!isnan(error)) {
            document_continue(document, " Its median error, %s, is real.", word_error(error).text);
        }
    }
    if (device->runs > 1) {
        tell_runs(document, device);
    }
}
