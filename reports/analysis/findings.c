#include "reports/analysis/findings.h"

#include <math.h>
#include <string.h>

#define ODD_SIZE_PENALTY 1.2
#define MODELLED_LOSS 0.8
#define LARGE_ERROR 0.01
#define COARSE_ERROR 1e-4 // inputs with 11 bits cost about 3e-4
#define LOW_SHARE 0.25
#define LOW_SHARE_QR 0.05 // its panels are sequential, so no kernel comes near the ceiling
#define HIGH_SHARE 1.15   // clocks vary by less
#define HIGH_NOISE 0.1

typedef struct {
    const DeviceResults *device;
    const CaseResults *results;
    const Comparison *each;
    const Row *row;
} Instance;

// A figure that grows with how bad it is, or NaN where the rule does not apply.
typedef double Rule(Instance at);

static bool is_ok(const Row *row) {
    return row->result.outcome.status == STATUS_OK;
}

// Where a precision has several implementations, most rules are about its best.
static bool is_best(Instance at) {
    return at.each == at.results->best[at.row->precision] && is_ok(at.row);
}

static bool is_measured_time(Instance at) {
    return !at.device->modelled && is_best(at) && row_time_counts(at.row);
}

static double overflow(Instance at) {
    return at.row->result.outcome.status == STATUS_OVERFLOW
               ? fmax(at.row->result.accuracy.nonfinite, 0)
               : NAN;
}

// Within the normal range, rounding two operands costs at most twice the unit roundoff.
static double underflow(Instance at) {
    const Accuracy *accuracy = &at.row->result.accuracy;
    const PrecisionInfo *precision = &precisions[at.row->precision];
    const bool lost = accuracy->error_inputs > 4 * formats[FORMAT_FP16].unit_roundoff ||
                      (precision->accumulator == FORMAT_FP32 && accuracy->error > LARGE_ERROR);
    // One output, or a product of the user's own, can be far off through cancellation alone.
    const bool may_cancel = accuracy->checked < 16 || *at.row->subject.operands;
    return is_best(at) && precision->input == FORMAT_FP16 && lost && !may_cancel ? accuracy->error
                                                                                 : NAN;
}

// A row cannot tell whether the user's values are too small or their sums cancel.
static double spoiled_operands(Instance at) {
    const Accuracy *accuracy = &at.row->result.accuracy;
    const PrecisionInfo *precision = &precisions[at.row->precision];
    const double lost =
        precision->accumulator == FORMAT_FP32 ? accuracy->error : accuracy->error_inputs;
    return is_best(at) && precision->input == FORMAT_FP16 && *at.row->subject.operands &&
                   lost > LARGE_ERROR
               ? accuracy->error
               : NAN;
}

// Roundings that cancel add up to about a third of u sqrt(k). A sum that drops its terms goes far
// beyond that, and beyond the same case with fp32 sums.
static double stalled_sum(Instance at) {
    const Shape *shape = &at.row->subject.problem.shape;
    const double error = at.row->result.accuracy.error;
    if (!is_ok(at.row) || precisions[at.row->precision].accumulator != FORMAT_FP16 ||
        shape->workload == WORKLOAD_QR) {
        return NAN;
    }
    const Row *wide = case_result(at.results, PRECISION_FP16_ACC32);
    const double walk = formats[FORMAT_FP16].unit_roundoff * sqrt((double)shape_depth(shape));
    const double otherwise =
        fmax(wide ? wide->result.accuracy.error : 0, at.row->result.accuracy.error_inputs);
    return error > fmax(fmax(walk, LARGE_ERROR), 4 * otherwise) ? error : NAN;
}

static double orthogonality(Instance at) {
    const double loss = at.row->result.accuracy.orthogonality;
    return is_ok(at.row) && loss > LARGE_ERROR ? loss : NAN;
}

// Sums in fp32 stay near u sqrt(k). An error like fp16's means that the inputs lost bits, unless
// they are the user's own, which may cancel.
static double coarse_fp32(Instance at) {
    const Shape *shape = &at.row->subject.problem.shape;
    const Accuracy *accuracy = &at.row->result.accuracy;
    if (!is_best(at) || at.row->precision != PRECISION_FP32 || shape->workload == WORKLOAD_QR ||
        accuracy->checked < 16 || *at.row->subject.operands) {
        return NAN;
    }
    const double walk = formats[FORMAT_FP32].unit_roundoff * sqrt((double)shape_depth(shape));
    return accuracy->error > fmax(COARSE_ERROR, 10 * fmax(walk, accuracy->error_inputs))
               ? accuracy->error
               : NAN;
}

static double slower(Instance at) {
    const Speedup speedup = at.each->speedup;
    const bool clear = speedup.high < 1 || (at.device->modelled && speedup.ratio < MODELLED_LOSS);
    return is_best(at) && clear ? 1 / speedup.ratio : NAN;
}

const CaseResults *padded_neighbour(const DeviceResults *device, const CaseResults *results) {
    const Case padded = case_of(case_padded(results));
    return problem_compare(&padded.problem, &results->subject->problem) != 0
               ? device_find_case(device, &padded)
               : NULL;
}

static double odd_size(Instance at) {
    const Precision precision = at.row->precision;
    const CaseResults *neighbour = precisions[precision].needs_tensor_cores && is_best(at)
                                       ? padded_neighbour(at.device, at.results)
                                       : NULL;
    const Speedup padding =
        speedup_of(neighbour ? case_result(neighbour, precision) : NULL, at.row);
    return padding.ratio >= ODD_SIZE_PENALTY && (padding.low > 1 || at.device->modelled)
               ? padding.ratio
               : NAN;
}

static double launch(Instance at) {
    return at.row == at.results->baseline && at.results->bound == BOUND_LAUNCH
               ? 1 / peak_share(at.row)
               : NAN;
}

static double below_peak(Instance at) {
    const double least =
        at.row->subject.problem.shape.workload == WORKLOAD_QR ? LOW_SHARE_QR : LOW_SHARE;
    if (!is_measured_time(at) || at.results->bound == BOUND_LAUNCH ||
        bound_of(at.row) == BOUND_LAUNCH) {
        return NAN;
    }
    return peak_share(at.row) < least ? 1 / peak_share(at.row) : NAN;
}

// A convolution may do fewer operations than it is credited with.
static double above_peak(Instance at) {
    const double share = row_gflops(at.row) / at.row->peak_gflops;
    return is_measured_time(at) && at.row->subject.problem.shape.workload != WORKLOAD_CONV &&
                   share > HIGH_SHARE
               ? share
               : NAN;
}

static double throttled(Instance at) {
    const Conditions *conditions = &at.row->result.conditions;
    return is_ok(at.row) && conditions->throttle[0] && strcmp(conditions->throttle, "none") != 0
               ? 1 / fmax(conditions->clock_mhz, 1)
               : NAN;
}

static double shared(Instance at) {
    const double others = at.row->result.conditions.other_processes;
    return is_ok(at.row) && others > 0 ? others : NAN;
}

static double noisy(Instance at) {
    const Timing *timing = &at.row->result.timing;
    const double spread =
        fmax(timing->noise, (timing->high_s - timing->low_s) / 2 / timing->median_s);
    return is_measured_time(at) && spread > HIGH_NOISE ? spread : NAN;
}

static double within_noise(Instance at) {
    const Speedup speedup = at.each->speedup;
    return is_measured_time(at) && speedup.low <= 1 && speedup.high >= 1 ? fabs(log(speedup.ratio))
                                                                         : NAN;
}

static bool transforms(const Row *row) {
    return row->result.exactness == EXACTNESS_INEXACT;
}

static double mixed_algorithms(Instance at) {
    const double ratio = at.each->speedup.ratio;
    return is_best(at) && !isnan(ratio) && transforms(at.row) != transforms(at.results->baseline)
               ? fabs(log(ratio))
               : NAN;
}

static double unbacked(Instance at) {
    const Timing *timing = &at.row->result.timing;
    return at.device->modelled && is_ok(at.row) &&
                   at.row->result.outcome.code == REASON_WIDER_INTERVAL
               ? timing->high_s / timing->low_s
               : NAN;
}

static Rule *const rules[FINDING_COUNT] = {
    [FINDING_OVERFLOW] = overflow,
    [FINDING_UNDERFLOW] = underflow,
    [FINDING_SPOILED_OPERANDS] = spoiled_operands,
    [FINDING_STALLED_SUM] = stalled_sum,
    [FINDING_ORTHOGONALITY] = orthogonality,
    [FINDING_COARSE_FP32] = coarse_fp32,
    [FINDING_SLOWER] = slower,
    [FINDING_ODD_SIZE] = odd_size,
    [FINDING_LAUNCH] = launch,
    [FINDING_BELOW_PEAK] = below_peak,
    [FINDING_ABOVE_PEAK] = above_peak,
    [FINDING_THROTTLED] = throttled,
    [FINDING_SHARED] = shared,
    [FINDING_NOISY] = noisy,
    [FINDING_WITHIN_NOISE] = within_noise,
    [FINDING_MIXED_ALGORITHMS] = mixed_algorithms,
    [FINDING_UNBACKED] = unbacked,
};

bool finding_holds(const DeviceResults *device, const CaseResults *results, Precision precision,
                   FindingKind kind) {
    const Comparison *best = results->best[precision];
    return best && !isnan(rules[kind]((Instance){device, results, best, best->row}));
}

bool result_is_useless(const DeviceResults *device, const CaseResults *results,
                       Precision precision) {
    return finding_holds(device, results, precision, FINDING_UNDERFLOW) ||
           finding_holds(device, results, precision, FINDING_SPOILED_OPERANDS) ||
           finding_holds(device, results, precision, FINDING_STALLED_SUM);
}

Finding find(const DeviceResults *device, FindingKind kind) {
    Finding finding = {.value = -INFINITY};
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        bool fired = false;
        for (const Comparison *each = results->all; each < results->all + results->count; each++) {
            const double value = rules[kind]((Instance){device, results, each, each->row});
            fired |= !isnan(value);
            finding.in[each->row->precision] |= !isnan(value);
            if (value > finding.value) {
                finding.results = results;
                finding.row = each->row;
                finding.value = value;
            }
        }
        finding.cases += fired;
    }
    return finding;
}
