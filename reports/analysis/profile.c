#include "reports/analysis/profile.h"

#include <stdlib.h>

#define WORTH_A_CHANGE 1.1 // from fp32, on some kind of case

typedef struct {
    double value; // comes first, for order_doubles
    const CaseResults *results;
} CaseValue;

typedef struct {
    const CaseResults *cases;
    size_t count;
    CaseValue *scratch; // room for every case
} CaseList;

// Of the cases with that limit, or with BOUND_COUNT of all.
static MetricSpread spread_of(CaseList list, Precision precision, CaseMetric metric, Bound bound) {
    CaseValue *values = list.scratch;
    size_t count = 0;
    for (const CaseResults *results = list.cases; results < list.cases + list.count; results++) {
        values[count] = (CaseValue){case_metric(results, precision, metric), results};
        count += isfinite(values[count].value) && (bound == BOUND_COUNT || results->bound == bound);
    }
    if (count == 0) {
        return (MetricSpread){.least = NAN, .median = NAN, .most = NAN};
    }
    qsort(values, count, sizeof *values, order_doubles);
    const double median = (values[(count - 1) / 2].value + values[count / 2].value) / 2;
    const CaseValue *last = &values[count - 1];
    return (MetricSpread){count,       values->value,   median,
                          last->value, values->results, last->results};
}

static bool is_more_typical(const CaseResults *results, Precision precision,
                            const BoundGain *gain) {
    const int orders[] = {
        order_of(gain->useless, result_is_useless(results, precision)),
        order_of(case_is_odd(gain->largest, precision), case_is_odd(results, precision)),
        order_of(isnan(gain->speedup.low) != 0, isnan(case_speedup(results, precision).low) != 0),
        case_is_larger(results, gain->largest, results->bound)};
    return first_order(orders, COUNT_OF(orders)) > 0;
}

static BoundGain gain_on(CaseList list, Precision precision, Bound bound) {
    const MetricSpread all = spread_of(list, precision, METRIC_SPEEDUP, bound);
    BoundGain gain = {.count = all.count, .median = all.median, .speedup = speedup_of(NULL, NULL)};
    for (const CaseResults *results = list.cases; results < list.cases + list.count; results++) {
        const Speedup speedup = case_speedup(results, precision);
        if (results->bound == bound && !isnan(speedup.ratio) &&
            (!gain.largest || is_more_typical(results, precision, &gain))) {
            const bool is_modelled = results->baseline->source == SOURCE_MODELLED;
            gain.largest = results;
            gain.speedup = speedup;
            gain.split = split_speedup(results->best[precision], results->baseline);
            gain.rate = arithmetic_gain(results->best[precision], results->baseline);
            gain.useless = result_is_useless(results, precision);
            gain.gains = !gain.useless && (speedup.low > 1 || (is_modelled && speedup.ratio > 1));
        }
    }
    return gain;
}

// A call's cost hides every gain, so such cases count only where there are no others. A useless
// result gains nothing.
static double typical_speedup(const BoundGain *gains) {
    double product = 1;
    double count = 0;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        if (bound != BOUND_LAUNCH && gains[bound].count > 0) {
            product *= gains[bound].useless ? fmin(gains[bound].speedup.ratio, 1)
                                            : gains[bound].speedup.ratio;
            count++;
        }
    }
    return count > 0 ? pow(product, 1 / count) : gains[BOUND_LAUNCH].speedup.ratio;
}

static PrecisionProfile profile_precision(CaseList list, Precision precision) {
    PrecisionProfile profile = {.arithmetic_gain = NAN, .worst = NAN};
    for (CaseMetric metric = 0; metric < METRIC_COUNT; metric++) {
        profile.metrics[metric] = spread_of(list, precision, metric, BOUND_COUNT);
    }
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        const BoundGain gain = profile.gains[bound] = gain_on(list, precision, bound);
        profile.arithmetic_gain = fmax(profile.arithmetic_gain, value_if(gain.largest, gain.rate));
    }
    profile.typical = precision == PRECISION_FP32 ? 1 : typical_speedup(profile.gains);
    for (const CaseResults *results = list.cases; results < list.cases + list.count; results++) {
        const Row *best = results->best[precision];
        if (best) {
            profile.statuses[best->result.outcome.status]++;
            profile.failures += status_is_failure(best->result.outcome.status);
        }
        if (finding_holds(results, precision, FINDING_SLOWER)) {
            profile.losses++;
            profile.worst = fmin(profile.worst, case_speedup(results, precision).ratio);
        }
    }
    return profile;
}

Precision profile_best_among(const DeviceProfile *profile, PrecisionSet set) {
    Precision best = PRECISION_FP32;
    double best_merit = 0;
    for (Precision precision = PRECISION_FP32 + 1; precision < PRECISION_COUNT; precision++) {
        const double merit = speedup_net_of_error(precision, profile->of[precision].typical);
        if (precision_in(set, precision) && merit > best_merit) {
            best = precision;
            best_merit = merit;
        }
    }
    return best;
}

// The best precision with such an accumulator that is worth having on some kind of case, or fp32.
static Precision best_worthwhile(const DeviceProfile *profile, bool narrow) {
    PrecisionSet worthwhile = 0;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
            const BoundGain *gain = &profile->of[precision].gains[bound];
            if (bound != BOUND_LAUNCH && gain->gains && gain->speedup.ratio >= WORTH_A_CHANGE &&
                has_narrow_accumulator(precision) == narrow) {
                worthwhile |= 1U << precision;
            }
        }
    }
    return profile_best_among(profile, worthwhile);
}

const DeviceProfile *profile_of(Arena *arena, const CaseResults *cases, size_t count) {
    DeviceProfile *profile = arena_take(arena, 1, sizeof *profile);
    const CaseList list = {cases, count, arena_take(arena, count, sizeof(CaseValue))};
    if (!profile || !list.scratch) {
        return NULL;
    }
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        profile->of[precision] = profile_precision(list, precision);
    }
    for (FindingKind kind = 0; kind < FINDING_COUNT; kind++) {
        profile->findings[kind] = finding_in(cases, count, kind);
    }
    profile->safe = best_worthwhile(profile, false);
    const Precision rival = best_worthwhile(profile, true);
    const bool is_ahead =
        profile->of[rival].typical >= WORTH_THE_ERROR * fmax(profile->of[profile->safe].typical, 1);
    profile->fastest = is_ahead ? rival : profile->safe;
    profile->featured = profile->fastest != PRECISION_FP32
                            ? profile->fastest
                            : profile_best_among(profile, ALL_PRECISIONS);
    return profile;
}

bool has_only_tiny_cases(const PrecisionProfile *profile) {
    return profile->gains[BOUND_LAUNCH].count == profile->metrics[METRIC_SPEEDUP].count;
}
