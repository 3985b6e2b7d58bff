#include "reports/analysis/totals.h"

#include "reports/analysis/findings.h"

#include <math.h>

// A model's intervals are wide, and mostly shared by the two precisions, so its ratio decides.
#define LEAST_CHANGE 1.05

bool speedup_gains(Speedup speedup, bool modelled) {
    return speedup.ratio >= LEAST_CHANGE && (modelled || speedup.low > 1);
}

bool speedup_loses(Speedup speedup, bool modelled) {
    return speedup.ratio <= 1 / LEAST_CHANGE && (modelled || speedup.high < 1);
}

// `chosen` is NULL where the case stays in fp32.
static void add_case(Total *total, const CaseResults *results, const Comparison *chosen) {
    const Timing *timing = &(chosen ? chosen->row : results->baseline)->result.timing;
    const double count = (double)results->subject->count;
    total->timing.median_s += count * timing->median_s;
    total->timing.low_s += count * timing->low_s;
    total->timing.high_s += count * timing->high_s;
    total->cases += chosen != NULL;
}

static Speedup total_speedup(const Totals *totals, const Total *total, const Row *like) {
    Row own = *like;
    Row baseline = *like;
    own.result.timing = total->timing;
    baseline.result.timing = totals->of[PRECISION_FP32].timing;
    return speedup_of(total->cases > 0 ? &own : NULL, &baseline);
}

bool totals_include(const Totals *totals, const CaseResults *results) {
    return results->baseline && operands_compare(results->subject->network, totals->network) == 0;
}

bool totals_leave_out(const Totals *totals, const CaseResults *results) {
    return !results->baseline && operands_compare(results->subject->network, totals->network) == 0;
}

Totals totals_of(const DeviceResults *device, const char *network) {
    Totals totals = {.device = device, .network = network};
    const Row *like = device->earliest;
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        if (!totals_include(&totals, results)) {
            totals.left_out += totals_leave_out(&totals, results);
            continue;
        }
        like = results->baseline;
        totals.cases++;
        totals.calls += (double)results->subject->count;
        totals.flops +=
            (double)results->subject->count * shape_flops(&results->subject->problem.shape);
        const Comparison *fastest = NULL;
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            const Speedup speedup = case_speedup(results, precision);
            const bool usable =
                !isnan(speedup.ratio) && !result_is_useless(device, results, precision);
            add_case(&totals.of[precision], results, usable ? results->best[precision] : NULL);
            if (usable && precisions[precision].accumulator == FORMAT_FP32 &&
                speedup_gains(speedup, device->modelled) &&
                (!fastest || speedup.ratio > fastest->speedup.ratio)) {
                fastest = results->best[precision];
            }
        }
        add_case(&totals.mix, results, fastest);
    }
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        totals.of[precision].speedup = total_speedup(&totals, &totals.of[precision], like);
    }
    totals.mix.speedup = total_speedup(&totals, &totals.mix, like);
    return totals;
}

Precision totals_fastest(const Totals *totals, Format sums) {
    Precision best = PRECISION_FP32;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const double ratio = totals->of[precision].speedup.ratio;
        if (precisions[precision].accumulator == sums && !isnan(ratio) &&
            !(ratio <= totals->of[best].speedup.ratio)) {
            best = precision;
        }
    }
    return best;
}

bool device_has_counts(const DeviceResults *device) {
    for (size_t i = 0; i < device->case_count; i++) {
        const Case *subject = device->cases[i].subject;
        if (subject->count > 1 && !*subject->network) {
            return true;
        }
    }
    return false;
}
