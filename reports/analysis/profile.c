#include "reports/analysis/profile.h"

#include "reports/analysis/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WORTH_A_CHANGE 1.1  // from fp32, on some kind of case
#define WORTH_THE_ERROR 1.2 // of summing in fp16

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, order_doubles);
    return count > 0 ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

static bool speaks_better(const DeviceResults *device, const CaseResults *results,
                          Precision precision, const Gain *gain) {
    const int orders[] = {
        order_of(gain->useless, result_is_useless(device, results, precision)),
        order_of(case_is_odd(gain->largest), case_is_odd(results)),
        order_of(isnan(gain->speedup.low) != 0, isnan(case_speedup(results, precision).low) != 0),
        case_is_larger(results, gain->largest, results->bound)};
    return first_order(orders, COUNT_OF(orders)) > 0;
}

static Gain gain_on(const DeviceResults *device, Precision precision, Bound bound,
                    double *scratch) {
    Gain gain = {.speedup = speedup_of(NULL, NULL)};
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        const Speedup speedup = case_speedup(results, precision);
        if (results->bound != bound || isnan(speedup.ratio)) {
            continue;
        }
        scratch[gain.count++] = speedup.ratio;
        if (!gain.largest || speaks_better(device, results, precision, &gain)) {
            gain.useless = result_is_useless(device, results, precision);
            gain.largest = results;
            gain.speedup = speedup;
            gain.split = split_speedup(results->best[precision]->row, results->baseline);
        }
    }
    gain.median = median(scratch, gain.count);
    gain.gains =
        !gain.useless && (gain.speedup.low > 1 || (device->modelled && gain.speedup.ratio > 1));
    return gain;
}

// A call's cost hides every gain, so such cases count only where there are no others. A useless
// result gains nothing.
static double typical_speedup(const Gain *gains) {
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

// Of the double at `offset` in each good row's Result; over the baseline's, if `relative`.
static double median_of(const DeviceResults *device, Precision precision, size_t offset,
                        bool relative, double *scratch) {
    size_t count = 0;
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        const Row *row = case_result(results, precision);
        double base = 1;
        if (!row || (relative && !results->baseline)) {
            continue;
        }
        memcpy(&scratch[count], (const char *)&row->result + offset, sizeof base);
        if (relative) {
            memcpy(&base, (const char *)&results->baseline->result + offset, sizeof base);
        }
        scratch[count] /= base;
        count += isfinite(scratch[count]) != 0;
    }
    return median(scratch, count);
}

static PrecisionProfile profile_precision(const DeviceResults *device, Precision precision,
                                          double *scratch) {
    PrecisionProfile profile = {
        .arithmetic_gain = NAN,
        .error = median_of(device, precision, offsetof(Result, accuracy.error), false, scratch),
        .error_inputs =
            median_of(device, precision, offsetof(Result, accuracy.error_inputs), false, scratch),
        .error_arithmetic = median_of(device, precision,
                                      offsetof(Result, accuracy.error_arithmetic), false, scratch),
        .memory_share = median_of(device, precision, offsetof(Result, memory_bytes), true, scratch),
        .worst = NAN,
        .largest_error = NAN};
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        const Gain gain = profile.gains[bound] = gain_on(device, precision, bound, scratch);
        if (gain.largest) {
            profile.arithmetic_gain =
                fmax(profile.arithmetic_gain,
                     arithmetic_gain(gain.largest->best[precision]->row, gain.largest->baseline));
        }
    }
    profile.typical = typical_speedup(profile.gains);
    for (size_t i = 0; i < device->case_count; i++) {
        const Comparison *best = device->cases[i].best[precision];
        const Status status = best ? best->row->result.outcome.status : STATUS_SKIPPED;
        const double ratio = case_speedup(&device->cases[i], precision).ratio;
        profile.failures += status_is_failure(status) != 0;
        profile.compared += !isnan(ratio);
        if (finding_holds(device, &device->cases[i], precision, FINDING_SLOWER)) {
            profile.losses++;
            profile.worst = fmin(profile.worst, ratio);
        }
        if (status == STATUS_OK) {
            profile.largest_error = fmax(profile.largest_error, best->row->result.accuracy.error);
        }
    }
    return profile;
}

// The fastest precision with these sums that is worth having on some kind of case, or fp32.
static Precision fastest_with(const Profile *profile, Format sums) {
    Precision chosen = PRECISION_FP32;
    for (Precision precision = PRECISION_FP32 + 1; precision < PRECISION_COUNT; precision++) {
        const PrecisionProfile *own = &profile->of[precision];
        bool worthwhile = false;
        for (const Gain *gain = own->gains; gain < own->gains + BOUND_COUNT; gain++) {
            worthwhile |= gain != &own->gains[BOUND_LAUNCH] && gain->gains &&
                          gain->speedup.ratio >= WORTH_A_CHANGE;
        }
        if (precisions[precision].accumulator == sums && worthwhile &&
            (chosen == PRECISION_FP32 || own->typical > profile->of[chosen].typical)) {
            chosen = precision;
        }
    }
    return chosen;
}

const Profile *profile_device(Arena *arena, const DeviceResults *device) {
    Profile *profile = arena_take(arena, 1, sizeof *profile);
    double *scratch = arena_take(arena, device->case_count, sizeof *scratch);
    if (!profile || !scratch) {
        return NULL;
    }
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        profile->of[precision] = profile_precision(device, precision, scratch);
        profile->has_speedup |=
            precision != PRECISION_FP32 && !isnan(profile->of[precision].typical);
    }
    profile->of[PRECISION_FP32].typical = 1;
    profile->safe = fastest_with(profile, FORMAT_FP32);
    const Precision rival = fastest_with(profile, FORMAT_FP16);
    const bool ahead =
        rival != PRECISION_FP32 &&
        profile->of[rival].typical >= WORTH_THE_ERROR * fmax(profile->of[profile->safe].typical, 1);
    profile->fastest = ahead ? rival : profile->safe;
    return profile;
}

Precision profile_subject(const Profile *profile) {
    Precision best = profile->fastest;
    for (Precision other = PRECISION_FP32 + 1;
         profile->fastest == PRECISION_FP32 && other < PRECISION_COUNT; other++) {
        if (!isnan(profile->of[other].typical) &&
            (best == PRECISION_FP32 || profile->of[other].typical > profile->of[best].typical)) {
            best = other;
        }
    }
    return best;
}
