#include "scripts/fit/validate.h"

#include "predict/trust.h"
#include "scripts/fit/optimise.h"

#include <math.h>
#include <stdlib.h>

#define TAIL 0.05 // on each side of an interval

// ---- Predicting what was left out ----

static void predict_as(const Measurement *measurement, const Constants *constants, Lineage lineage,
                       Trial trial, Prediction *prediction) {
    Setting setting = measurement_setting(measurement, constants);
    setting.lineage = lineage;
    const Estimate estimate = model_estimate(&setting, &measurement->shape);
    prediction->seconds[trial] = estimate.seconds;
    prediction->least_s[trial] = trust_least_seconds(&setting, &measurement->shape, &estimate);
}

static bool leave_out_fold(Validation *validation, Architecture architecture, size_t fold,
                           Error *error) {
    const Published *published = validation->published;
    Constants constants;
    if (!optimise(published, architecture, (LeftOut){fold, SIZE_MAX}, &constants, error)) {
        return false;
    }
    for (size_t i = 0; i < published->count; i++) {
        const Measurement *measurement = &published->measurements[i];
        if (measurement->lineage.architecture == architecture && measurement->fold == fold) {
            predict_as(measurement, &constants, measurement->lineage, TRIAL_NEW_SHAPE,
                       &validation->predictions[i]);
        }
    }
    return true;
}

// Whether another card of its architecture has measurements of the workload.
static bool has_sibling(const Published *published, size_t card, Workload workload) {
    for (size_t i = 0; i < published->count; i++) {
        const Measurement *other = &published->measurements[i];
        if (other->lineage.card != card && other->shape.workload == workload &&
            other->lineage.architecture == measured_cards[card].architecture) {
            return true;
        }
    }
    return false;
}

// A card without a sibling falls back on the nearest other architecture. For the V100 that is
// Turing, the only other one with tensor cores, though the product lends Turing's to nobody.
static bool leave_out_card(Validation *validation, size_t card, Error *error) {
    static const Architecture lenders[ARCHITECTURE_COUNT] = {
        [ARCHITECTURE_MAXWELL] = ARCHITECTURE_GP10X,
        [ARCHITECTURE_GP100] = ARCHITECTURE_GP10X,
        [ARCHITECTURE_GP10X] = ARCHITECTURE_GP100,
        [ARCHITECTURE_VOLTA] = ARCHITECTURE_TURING,
        [ARCHITECTURE_TURING] = ARCHITECTURE_VOLTA};
    const Published *published = validation->published;
    const Architecture architecture = measured_cards[card].architecture;
    const Lineage sibling = {.kinship = KINSHIP_ARCHITECTURE, .architecture = architecture};
    const Lineage stranger = {.kinship = KINSHIP_NONE, .architecture = lenders[architecture]};
    Constants constants;
    if (!optimise(published, architecture, (LeftOut){SIZE_MAX, card}, &constants, error)) {
        return false;
    }
    for (size_t i = 0; i < published->count; i++) {
        const Measurement *measurement = &published->measurements[i];
        Prediction *prediction = &validation->predictions[i];
        if (measurement->lineage.card == card) {
            prediction->has_sibling = has_sibling(published, card, measurement->shape.workload);
            predict_as(measurement, &validation->constants, stranger, TRIAL_NEW_ARCHITECTURE,
                       prediction);
            predict_as(measurement, prediction->has_sibling ? &constants : &validation->constants,
                       prediction->has_sibling ? sibling : stranger, TRIAL_NEW_CARD, prediction);
        }
    }
    return true;
}

static double roofline_seconds(const Measurement *measurement) {
    const GpuSpec *gpu = measurement->gpu;
    return 1e-9 *
           fmax(shape_flops(&measurement->shape) / gpu_peak_gflops(gpu, measurement->precision),
                model_operand_bytes(&measurement->shape, measurement->precision) /
                    gpu->memory_gbps);
}

// ---- Intervals ----

// Of sorted values. The value of rank i has, on average, a share i / (count + 1) below it.
static double quantile(const double *values, size_t count, double share) {
    if (count == 0) {
        return NAN;
    }
    const double place = fmin(fmax(share * (double)(count + 1) - 1, 0), (double)(count - 1));
    return interpolate(values, count, place);
}

typedef struct {
    Trial trial;
    CaseClass class;
    Architecture architecture; // counts only for new shapes
    size_t skipped_fold;
} Pool;

static bool in_pool(Pool pool, const Measurement *measurement, const Prediction *prediction) {
    return case_class_of(&measurement->shape) == pool.class &&
           measurement->fold != pool.skipped_fold &&
           (pool.trial != TRIAL_NEW_SHAPE ||
            measurement->lineage.architecture == pool.architecture) &&
           (pool.trial != TRIAL_NEW_CARD || prediction->has_sibling);
}

// It always holds the prediction itself.
static Interval interval_of(const Validation *validation, Pool pool, double *ratios) {
    size_t count = 0;
    for (size_t i = 0; i < validation->published->count; i++) {
        const Measurement *measurement = &validation->published->measurements[i];
        if (in_pool(pool, measurement, &validation->predictions[i])) {
            ratios[count++] = measurement->seconds / validation->predictions[i].seconds[pool.trial];
        }
    }
    qsort(ratios, count, sizeof *ratios, order_doubles);
    return (Interval){fmin(1, quantile(ratios, count, TAIL)),
                      fmax(1, quantile(ratios, count, 1 - TAIL))};
}

static bool find_intervals(Validation *validation, Error *error) {
    const Published *published = validation->published;
    Constants *constants = &validation->constants;
    double *ratios = allocate(published->count, sizeof *ratios, error);
    if (!ratios) {
        return false;
    }
    for (CaseClass class = 0; class < CLASS_COUNT; class ++) {
        for (Architecture each = 0; each < ARCHITECTURE_COUNT; each++) {
            constants->new_shape[each][class] =
                interval_of(validation, (Pool){TRIAL_NEW_SHAPE, class, each, SIZE_MAX}, ratios);
        }
        constants->new_card[class] =
            interval_of(validation, (Pool){TRIAL_NEW_CARD, class, 0, SIZE_MAX}, ratios);
        constants->new_architecture[class] =
            interval_of(validation, (Pool){TRIAL_NEW_ARCHITECTURE, class, 0, SIZE_MAX}, ratios);
    }
    for (size_t i = 0; i < published->count; i++) {
        const Measurement *measurement = &published->measurements[i];
        const Pool others = {TRIAL_NEW_SHAPE, case_class_of(&measurement->shape),
                             measurement->lineage.architecture, measurement->fold};
        validation->predictions[i].interval = interval_of(validation, others, ratios);
    }
    free(ratios);
    return true;
}

// ---- All of it ----

static bool covers_every_architecture(const Published *published, Error *error) {
    enum {
        FEWEST_ROWS = 20 // for 5% to mean anything
    };
    size_t counts[ARCHITECTURE_COUNT][CLASS_COUNT] = {{0}};
    for (size_t i = 0; i < published->count; i++) {
        const Measurement *measurement = &published->measurements[i];
        counts[measurement->lineage.architecture][case_class_of(&measurement->shape)]++;
    }
    for (size_t i = 0; i < (size_t)ARCHITECTURE_COUNT * CLASS_COUNT; i++) {
        if (counts[i / CLASS_COUNT][i % CLASS_COUNT] < FEWEST_ROWS) {
            return fail(error,
                        "%s needs %d measurements each of small GEMM, large GEMM and convolution",
                        architectures[i / CLASS_COUNT].name, FEWEST_ROWS);
        }
    }
    return true;
}

bool validate(const Published *published, Validation *validation, Error *error) {
    *validation = (Validation){.published = published};
    if (!covers_every_architecture(published, error)) {
        return false;
    }
    validation->predictions = allocate(published->count, sizeof(Prediction), error);
    bool ok = validation->predictions != NULL;
    for (Architecture each = 0; ok && each < ARCHITECTURE_COUNT; each++) {
        ok =
            optimise(published, each, (LeftOut){SIZE_MAX, SIZE_MAX}, &validation->constants, error);
        for (size_t fold = 0; ok && fold < FOLDS; fold++) {
            ok = leave_out_fold(validation, each, fold, error);
        }
    }
    for (size_t card = 0; ok && card < MEASURED_CARD_COUNT; card++) {
        ok = leave_out_card(validation, card, error);
    }
    for (size_t i = 0; ok && i < published->count; i++) {
        validation->predictions[i].seconds[TRIAL_ROOFLINE] =
            roofline_seconds(&published->measurements[i]);
    }
    return ok && find_intervals(validation, error);
}

// ---- Scores ----

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, order_doubles);
    return quantile(values, count, 0.5);
}

bool validation_score(const Validation *validation, Trial trial, Selection selection, Score *score,
                      Error *error) {
    const Published *published = validation->published;
    double *time_errors = allocate(2 * published->count, sizeof(double), error);
    if (!time_errors) {
        return false;
    }
    double *speedup_errors = time_errors + published->count;
    size_t rows = 0, speedups = 0, covered = 0;
    for (size_t i = 0; i < published->count; i++) {
        const Measurement *measurement = &published->measurements[i];
        const Prediction *prediction = &validation->predictions[i];
        if (isnan(measurement->deepbench_s) ||
            !(selection.classes >> case_class_of(&measurement->shape) & 1) ||
            (selection.card != SIZE_MAX && selection.card != measurement->lineage.card)) {
            continue;
        }
        const double ratio = measurement->deepbench_s / prediction->seconds[trial];
        time_errors[rows++] = fabs(1 / ratio - 1);
        const CaseClass class = case_class_of(&measurement->shape);
        const Interval *of_card = prediction->has_sibling ? validation->constants.new_card
                                                          : validation->constants.new_architecture;
        const Interval interval = trial == TRIAL_NEW_SHAPE ? prediction->interval : of_card[class];
        covered += ratio >= interval.low && ratio <= interval.high &&
                   measurement->deepbench_s >= prediction->least_s[trial];

        const Measurement *baseline = published_find(published, measurement, PRECISION_FP32);
        if (baseline && baseline != measurement && !isnan(baseline->deepbench_s)) {
            const double baseline_s =
                validation->predictions[baseline - published->measurements].seconds[trial];
            speedup_errors[speedups++] = fabs(ratio * baseline_s / baseline->deepbench_s - 1);
        }
    }
    *score = (Score){rows, median(time_errors, rows), median(speedup_errors, speedups),
                     trial <= TRIAL_NEW_CARD ? (double)covered / (double)rows : NAN};
    free(time_errors);
    return true;
}
