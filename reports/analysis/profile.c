#include "reports/analysis/profile.h"

#include <stdlib.h>

typedef struct {
    double value; // comes first, for order_doubles
    const CaseResults *results;
} CaseValue;

typedef struct {
    const CaseResults *cases;
    size_t count;
    CaseValue *scratch; // room for every case
} CaseList;

static MetricSpread spread_of(CaseList list, Precision precision, CaseMetric metric) {
    CaseValue *values = list.scratch;
    size_t count = 0;
    for (const CaseResults *results = list.cases; results < list.cases + list.count; results++) {
        values[count] = (CaseValue){case_metric(results, precision, metric), results};
        count += isfinite(values[count].value);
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

static BoundGain gain_on(CaseList list, Precision precision, Bound bound) {
    BoundGain gain = {.speedup = speedup_of(NULL, NULL)};
    for (const CaseResults *results = list.cases; results < list.cases + list.count; results++) {
        if (results->bound == bound && !isnan(case_speedup(results, precision).ratio) &&
            case_is_better_example(results, gain.largest, precision)) {
            gain.largest = results;
        }
    }
    if (gain.largest) {
        gain.speedup = case_speedup(gain.largest, precision);
        gain.split = split_speedup(gain.largest->best[precision], gain.largest->baseline);
        gain.useless = result_is_useless(gain.largest, precision);
    }
    return gain;
}

static PrecisionProfile profile_precision(CaseList list, Precision precision) {
    PrecisionProfile profile = {.arithmetic_gain = NAN};
    for (CaseMetric metric = 0; metric < METRIC_COUNT; metric++) {
        profile.metrics[metric] = spread_of(list, precision, metric);
    }
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        profile.gains[bound] = gain_on(list, precision, bound);
        const CaseResults *largest = profile.gains[bound].largest;
        if (largest) {
            profile.arithmetic_gain =
                fmax(profile.arithmetic_gain,
                     arithmetic_gain(largest->best[precision], largest->baseline));
        }
    }
    for (const CaseResults *results = list.cases; results < list.cases + list.count; results++) {
        if (results->best[precision]) {
            profile.statuses[results->best[precision]->result.outcome.status]++;
        }
    }
    return profile;
}

static Precision featured_of(const Advice *advice) {
    Precision featured = PRECISION_FP32;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        if (advice[bound].kind == ADVICE_GAINS) {
            return advice[bound].candidate;
        }
        featured = featured == PRECISION_FP32 ? advice[bound].candidate : featured;
    }
    return featured;
}

const DeviceProfile *profile_of(Arena *arena, const CaseResults *cases, size_t count,
                                PrecisionSet unsafe) {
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
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        profile->advice[bound] = advice_on(arena, cases, count, bound, unsafe);
    }
    profile->featured = featured_of(profile->advice);
    return profile;
}
