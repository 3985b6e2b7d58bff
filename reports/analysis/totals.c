#include "reports/analysis/totals.h"

// A model's intervals are wide, and mostly shared by the two precisions, so its ratio decides.
#define LEAST_CHANGE 1.05

bool speedup_gains(Speedup speedup, bool modelled) {
    return speedup.ratio >= LEAST_CHANGE && (modelled || speedup.low > 1);
}

bool speedup_loses(Speedup speedup, bool modelled) {
    return speedup.ratio <= 1 / LEAST_CHANGE && (modelled || speedup.high < 1);
}

// `chosen` is NULL where the case stays in fp32.
static void add_case(TotalTime *total, const CaseResults *results, const Row *chosen) {
    const Timing *timing = &(chosen ? chosen : results->baseline)->result.timing;
    const double count = (double)results->subject->count;
    total->timing.median_s += count * timing->median_s;
    total->timing.low_s += count * timing->low_s;
    total->timing.high_s += count * timing->high_s;
    total->cases += chosen != NULL;
}

static void set_speedup(const Totals *totals, TotalTime *total) {
    total->speedup = total->cases == 0
                         ? speedup_of(NULL, NULL)
                         : speedup_of_timings(&total->timing, &totals->of[PRECISION_FP32].timing,
                                              totals->device->modelled);
}

bool totals_include(const Totals *totals, const CaseResults *results) {
    return results->baseline && operands_compare(results->subject->network, totals->network) == 0;
}

bool totals_leave_out(const Totals *totals, const CaseResults *results) {
    return !results->baseline && operands_compare(results->subject->network, totals->network) == 0;
}

static void add_to_totals(Totals *totals, const CaseResults *results) {
    const Case *subject = results->subject;
    totals->cases++;
    totals->calls += (double)subject->count;
    totals->flops += (double)subject->count * shape_flops(&subject->problem.shape);
    const Row *best = NULL;
    double best_merit = 0;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const Speedup speedup = case_speedup(results, precision);
        const double merit = speedup_net_of_error(precision, speedup.ratio);
        const bool usable = !isnan(speedup.ratio) && !result_is_useless(results, precision);
        add_case(&totals->of[precision], results, usable ? results->best[precision] : NULL);
        if (usable && !has_narrow_accumulator(precision) &&
            speedup_gains(speedup, totals->device->modelled) && merit > best_merit) {
            best = results->best[precision];
            best_merit = merit;
        }
    }
    add_case(&totals->mix, results, best);
}

Totals totals_of(const DeviceResults *device, const char *network) {
    Totals totals = {.device = device, .network = network};
    for (size_t i = 0; i < device->case_count; i++) {
        totals.left_out += totals_leave_out(&totals, &device->cases[i]);
        if (totals_include(&totals, &device->cases[i])) {
            add_to_totals(&totals, &device->cases[i]);
        }
    }
    set_speedup(&totals, &totals.mix);
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        set_speedup(&totals, &totals.of[precision]);
        Precision *best = has_narrow_accumulator(precision) ? &totals.best_narrow : &totals.best;
        const double merit = speedup_net_of_error(precision, totals.of[precision].speedup.ratio);
        if (merit > fmax(speedup_net_of_error(*best, totals.of[*best].speedup.ratio), 0)) {
            *best = precision;
        }
    }
    return totals;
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
