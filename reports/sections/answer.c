// The answer for one device: how much faster, where, why, at what cost, and what to use.
#include "reports/sections/sections.h"

#define NOTABLE 1.1 // a factor nearer to 1 than this is not named as a cause
#define LARGE_REMAINDER 1.25
#define SLOW_ARITHMETIC 0.5
#define SLOW_BASELINE 0.5 // of its peak

static bool is_notable(double factor) {
    return factor >= NOTABLE || factor <= 1 / NOTABLE;
}

// NULL where the peaks allow no change.
static const char *peak_cause(Arena *arena, const BoundGain *gain, Precision precision) {
    const double bytes = gain->split.factors[FACTOR_BYTES];
    const double arithmetic = gain->split.factors[FACTOR_ARITHMETIC];
    if (is_notable(arithmetic) && (arithmetic < 1 || arithmetic > bytes)) {
        return arena_text(arena, "%s at %s", arithmetic_name(arena, precision),
                          rate_text(arena, gain->rate));
    }
    const double share = case_metric(gain->largest, precision, METRIC_OPERAND_SHARE);
    return is_notable(bytes) ? arena_text(arena, "%s the bytes", share_text(arena, share)) : NULL;
}

static const char *remainder_cause(Arena *arena, const BoundGain *gain, Precision precision) {
    const Row *baseline = gain->largest->baseline;
    const bool loses = gain->split.factors[FACTOR_REMAINDER] < 1;
    const bool odd = loses && case_is_odd(gain->largest, precision);
    if (baseline->source == SOURCE_MODELLED) {
        return odd ? "the odd size and the library's efficiency make"
                   : "the library's efficiency makes";
    }
    if (loses) {
        return odd ? "the odd size or the kernels make" : "the kernels make";
    }
    return peak_share(baseline) < SLOW_BASELINE
               ? arena_text(arena, "a slow baseline, at %.2g%% of its peak, makes",
                            100 * peak_share(baseline))
               : "caches or kernels make";
}

static const char *main_cause(Arena *arena, const BoundGain *gain, Precision precision) {
    const double remainder = gain->split.factors[FACTOR_REMAINDER];
    if (gain->largest->bound == BOUND_LAUNCH) {
        return "the cost of a call dominates, so the precision is not the cause";
    }
    if (isnan(remainder)) {
        return "no peaks to explain it by";
    }
    const char *cause = peak_cause(arena, gain, precision);
    if (remainder > LARGE_REMAINDER || remainder < 1 / LARGE_REMAINDER) {
        return arena_text(arena, "%s would give %s, but %s it %s", cause ? cause : "the peaks",
                          word_ratio(gain->split.ratio / remainder).text,
                          remainder_cause(arena, gain, precision),
                          word_ratio(gain->split.ratio).text);
    }
    if (cause) {
        return cause;
    }
    return is_notable(gain->split.ratio) ? "down to the kernels, not the peaks"
                                         : "the same arithmetic rate";
}

// The cases whose gain a call's cost hides are shown only where there are no others.
static bool is_shown(const PrecisionProfile *own, Bound bound) {
    return own->gains[bound].count > 0 && (bound != BOUND_LAUNCH || has_only_tiny_cases(own));
}

// "55.0x slower, at 1/64 of fp32's rate"; NULL where the precision's arithmetic is not that slow.
static const char *slowness(Arena *arena, const DeviceProfile *profile, Precision precision) {
    const PrecisionProfile *own = &profile->of[precision];
    if (!(own->arithmetic_gain < SLOW_ARITHMETIC) || precision == profile->featured ||
        precisions[precision].needs_tensor_cores) {
        return NULL;
    }
    const double quoted = own->gains[BOUND_COMPUTE].speedup.ratio;
    const double ratio = isnan(quoted) ? own->worst : quoted;
    const char *rate = rate_text(arena, own->arithmetic_gain);
    return ratio < 1 ? arena_text(arena, "%s slower, at %s", word_ratio(1 / ratio).text, rate)
                     : arena_text(arena, "at %s", rate);
}

// Whether it is the best precision of another format than the featured one's.
static bool is_alternative(const DeviceProfile *profile, Precision precision) {
    const Format format = operand_format(precision);
    return precision != PRECISION_FP32 && format != operand_format(profile->featured) &&
           precision == profile_best_among(profile, precisions_of_format(format));
}

// "1.90x compute-bound (its cause), 2.00x bandwidth-bound (its cause)"
static const char *speedups_in_a_line(Arena *arena, const DeviceProfile *profile,
                                      Precision precision) {
    const char *line = "";
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        const BoundGain *gain = &profile->of[precision].gains[bound];
        if (is_shown(&profile->of[precision], bound)) {
            const char *cause =
                gain->useless ? "a useless result" : main_cause(arena, gain, precision);
            const char *ratio = join_texts(arena, word_ratio(gain->speedup.ratio).text, "",
                                           speedup_mark(gain->speedup));
            line = join_texts(arena, line, ", ",
                              arena_text(arena, "%s %s (%s)", ratio, bound_names[bound], cause));
        }
    }
    return arena_text(arena, "%s %s", precisions[precision].name, line);
}

const char *answer_in_a_line(Arena *arena, const DeviceProfile *profile) {
    const char *useless = useless_results(arena, profile);
    if (profile->featured == PRECISION_FP32) {
        const char *why = "no case has a time in both fp32 and a reduced precision";
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            why = profile->of[precision].statuses[STATUS_OUT_OF_MEMORY] > 0 ? "out of memory" : why;
        }
        return arena_text(arena, "no speedup: %s", *useless ? useless : why);
    }
    const char *line = speedups_in_a_line(arena, profile, profile->featured);
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const char *slow = slowness(arena, profile, precision);
        if (slow) {
            line = arena_text(arena, "%s; avoid %s, %s", line, precisions[precision].name, slow);
        } else if (is_alternative(profile, precision)) {
            line = join_texts(arena, line, "; ", speedups_in_a_line(arena, profile, precision));
        }
    }
    return *useless ? arena_text(arena, "%s; useless results: %s", line, useless) : line;
}

static void continue_with_doubts(Document *document, const BoundGain *gain, Precision precision) {
    const PrecisionSet throttled =
        (unsigned)finding_holds(gain->largest, precision, FINDING_THROTTLED) << precision |
        (unsigned)finding_holds(gain->largest, PRECISION_FP32, FINDING_THROTTLED) << PRECISION_FP32;
    if (throttled) {
        document_continue(document, " The device throttled in %s, so doubt this ratio.",
                          precision_list(document->arena, throttled));
    }
    if (gain->useless) {
        document_continue(document, " The result is useless.");
    }
}

// A larger case may have been passed over.
static const char *largest_of(Arena *arena, const DeviceResults *device, const BoundGain *gain,
                              Precision precision) {
    const Bound bound = gain->largest->bound;
    for (const CaseResults *other = device->cases; other < device->cases + device->case_count;
         other++) {
        if (gain->count > 1 && other->bound == bound &&
            !isnan(case_speedup(other, precision).ratio) &&
            case_is_larger(other, gain->largest, bound)) {
            return arena_text(arena, "the largest regular %s case", bound_names[bound]);
        }
    }
    return arena_text(arena, gain->count > 1 ? "the largest %s case" : "the %s case",
                      bound_names[bound]);
}

static void add_speed(Document *document, const DeviceResults *device, Precision precision) {
    Arena *arena = document->arena;
    const PrecisionProfile *own = &device->profile->of[precision];
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        const BoundGain *gain = &own->gains[bound];
        if (!is_shown(own, bound)) {
            continue;
        }
        document_add(document, BLOCK_ITEM,
                     device->modelled ? "On %s, %s, %s should give %s (%s) over %s fp32: %s."
                                      : "On %s, %s, %s gives %s (%s) over %s fp32: %s.",
                     largest_of(arena, device, gain, precision),
                     case_in_brief(arena, device->usual, gain->largest->subject),
                     precisions[precision].name, word_ratio(gain->speedup.ratio).text,
                     speedup_interval(arena, gain->speedup), kernel_name(gain->largest->baseline),
                     main_cause(arena, gain, precision));
        continue_with_doubts(document, gain, precision);
        if (gain->count > 1) {
            document_continue(document, " The median of the %zu such cases is %s.", gain->count,
                              word_ratio(gain->median).text);
        }
    }
}

static void add_cost(Document *document, const DeviceProfile *profile, Precision precision) {
    const MetricSpread *metrics = profile->of[precision].metrics;
    const MetricSpread *errors = &metrics[METRIC_ERROR];
    const double inputs = metrics[METRIC_INPUT_ERROR].median;
    const double arithmetic = metrics[METRIC_ARITHMETIC_ERROR].median;
    const double fp32 = profile->of[PRECISION_FP32].metrics[METRIC_ERROR].median;
    if (errors->count == 0) {
        document_add(document, BLOCK_ITEM, "The error of %s was not computed.",
                     precisions[precision].name);
    } else if (isnan(inputs + arithmetic)) {
        document_add(document, BLOCK_ITEM,
                     isnan(fp32)
                         ? "The median error of %s is %s and the largest %s."
                         : "The median error of %s is %s and the largest %s; fp32's median is %s.",
                     precisions[precision].name, word_error(errors->median).text,
                     word_error(errors->most).text, word_error(fp32).text);
    } else {
        document_add(document, BLOCK_ITEM,
                     isnan(fp32) ? "The median error of %s is %s (%s from rounding the inputs, %s "
                                   "from arithmetic) and the largest %s."
                                 : "The median error of %s is %s (%s from rounding the inputs, %s "
                                   "from arithmetic) and the largest %s; fp32's median is %s.",
                     precisions[precision].name, word_error(errors->median).text,
                     word_error(inputs).text, word_error(arithmetic).text,
                     word_error(errors->most).text, word_error(fp32).text);
    }
    const double operands = metrics[METRIC_OPERAND_SHARE].median;
    const double memory = metrics[METRIC_MEMORY_SHARE].median;
    if (fabs(memory - operands) >= 0.005) {
        document_continue(
            document, " Its operands take %s the memory of fp32; with workspace, it takes %.0f%%.",
            share_text(document->arena, operands), 100 * memory);
    } else if (!isnan(memory)) {
        document_continue(document, " Its operands take %s the memory of fp32.",
                          share_text(document->arena, operands));
    }
}

static void add_runs(Document *document, const DeviceResults *device) {
    size_t crossed = 0;
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            crossed += !isnan(case_speedup(results, precision).ratio) &&
                       strcmp(results->best[precision]->run_id, results->baseline->run_id) != 0;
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

static void add_failures(Document *document, const DeviceResults *device) {
    const Row *first = NULL;
    size_t failures = 0;
    for (size_t i = 0; i < device->count; i++) {
        const Row *row = device->rows[i];
        if (status_is_failure(row->result.outcome.status) && failures++ == 0) {
            first = row;
        }
    }
    if (first) {
        document_add(document, BLOCK_ALARM,
                     "No figure here comes from a failed row. The first is %s %s on %s (%s)%s.",
                     first->impl, precisions[first->precision].name,
                     case_name(document->arena, device->usual, &first->subject),
                     status_names[first->result.outcome.status],
                     wrap_text(document->arena, ": ", first->result.outcome.message, ""));
        document_lead(document, "%s failed.", word_count(failures, "row").text);
    }
}

// What is worth saying of a precision besides the featured one.
static void add_remarks(Document *document, const DeviceResults *device, Precision precision) {
    const PrecisionProfile *own = &device->profile->of[precision];
    const char *name = precisions[precision].name;
    const char *slow = slowness(document->arena, device->profile, precision);
    if (slow) {
        document_add(document, BLOCK_ITEM, "Avoid %s: this device's %s is %s.", name,
                     arithmetic_name(document->arena, precision), slow);
    } else if (is_alternative(device->profile, precision)) {
        add_speed(document, device, precision);
        add_cost(document, device->profile, precision);
    } else if (isnan(own->typical) && own->metrics[METRIC_EMULATED].count > 0) {
        document_add(document, BLOCK_ITEM, "%s arithmetic is emulated here, so it has no speedup.",
                     name);
        if (own->metrics[METRIC_ERROR].count > 0) {
            document_continue(document, " Its median error, %s, is real.",
                              word_error(own->metrics[METRIC_ERROR].median).text);
        }
    }
}

void add_answer(Document *document, const DeviceResults *device, bool with_advice) {
    const DeviceProfile *profile = device->profile;
    add_failures(document, device);
    if (with_advice) {
        add_advice(document, profile);
    }
    if (profile->featured != PRECISION_FP32) {
        add_speed(document, device, profile->featured);
        add_cost(document, profile, profile->featured);
    }
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        add_remarks(document, device, precision);
    }
    if (device->runs > 1) {
        add_runs(document, device);
    }
}
