// The sentences for suites that ask about something besides speed.
#include "reports/sections/opening/first_screen.h"

#include "reports/analysis/families.h"

#define STEADY 1.5 // an error that changes by less does not grow

void answer_with_checks(Answer *answer) {
    size_t passed = 0;
    size_t failed = 0;
    for (size_t i = 0; i < answer->opening->device_count; i++) {
        const DeviceResults *device = answer->opening->order[i];
        failed += count_failures(device);
        for (size_t j = 0; !device->modelled && j < device->count; j++) {
            passed += device->rows[j]->result.outcome.status == STATUS_OK;
        }
    }
    if (failed > 0) {
        answer_add(answer, "No: %s failed, and %zu passed.", word_count(failed, "row").text,
                   passed);
    } else if (passed > 0) {
        answer_add(answer, "Yes: no row failed, and %zu passed.", passed);
    }
}

// ---- How the error grows

// Of the cases where it has an error, those with the least and the greatest key.
typedef struct {
    const CaseResults *first, *last;
} Extremes;

typedef double CaseKey(const Problem *problem); // NaN leaves the case out

static double sum_length(const Problem *problem) {
    const Shape *shape = &problem->shape;
    return workloads[shape->workload]->is_product ? (double)shape_depth(shape) : NAN;
}

static double condition(const Problem *problem) {
    const Shape *shape = &problem->shape;
    return shape->workload == WORKLOAD_QR && shape->qr.condition > 0 ? shape->qr.condition : NAN;
}

static double key_of(CaseKey *key, const CaseResults *results) {
    return key(&results->subject->problem);
}

// Both are NULL unless the key varies among cases of these inputs, at a scale of 1.
static Extremes extremes_of(const DeviceResults *device, Precision precision, Inputs inputs,
                            CaseKey *key) {
    Extremes ends = {NULL, NULL};
    for (const CaseResults *each = device->cases; each < device->cases + device->case_count;
         each++) {
        const Problem *problem = &each->subject->problem;
        if (problem->inputs == inputs && problem->scale == 1 && !isnan(key(problem)) &&
            !isnan(case_metric(each, precision, METRIC_ERROR))) {
            ends.first = !ends.first || key(problem) < key_of(key, ends.first) ? each : ends.first;
            ends.last = !ends.last || key(problem) > key_of(key, ends.last) ? each : ends.last;
        }
    }
    return ends.first == ends.last ? (Extremes){NULL, NULL} : ends;
}

// "grows from 6.7e-4 to 2.0e-2 in fp16"
static const char *growth_text(Arena *arena, Extremes ends, Precision precision) {
    const double first = case_metric(ends.first, precision, METRIC_ERROR);
    const double last = case_metric(ends.last, precision, METRIC_ERROR);
    const char *name = precisions[precision].name;
    if (fmax(first, last) <= STEADY * fmin(first, last)) {
        return arena_text(arena, "stays near %s in %s", word_error(last).text, name);
    }
    return arena_text(arena,
                      last > first ? "grows from %s to %s in %s" : "falls from %s to %s in %s",
                      word_error(first).text, word_error(last).text, name);
}

static void answer_with_sums(Answer *answer, const DeviceResults *device, Inputs inputs) {
    Arena *arena = answer->arena;
    PhraseList growths = {0};
    Extremes span = {NULL, NULL};
    bool is_told[2] = {false, false}; // of a wide and a narrow accumulator
    for (Precision precision = PRECISION_FP32 + 1; precision < PRECISION_COUNT; precision++) {
        const Extremes ends = extremes_of(device, precision, inputs, sum_length);
        const bool is_narrow = has_narrow_accumulator(precision);
        if (ends.first && !is_told[is_narrow] &&
            (!span.first || (span.first == ends.first && span.last == ends.last))) {
            phrases_add(arena, &growths, "%s", growth_text(arena, ends, precision));
            is_told[is_narrow] = true;
            span = ends;
        }
    }
    if (span.first) {
        answer_add(answer, "As a sum of %s lengthens from %.0f terms to %.0f, its error %s.",
                   inputs == INPUTS_POSITIVE ? "positive numbers" : "numbers of both signs",
                   key_of(sum_length, span.first), key_of(sum_length, span.last),
                   phrases_text(arena, growths));
    }
}

static void answer_with_conditions(Answer *answer, const DeviceResults *device) {
    for (Precision precision = PRECISION_FP32 + 1; precision < PRECISION_COUNT; precision++) {
        const Extremes ends = extremes_of(device, precision, INPUTS_UNIFORM, condition);
        if (ends.first) {
            answer_add(answer,
                       "As a matrix's condition rises from %s to %s, the error of its QR %s.",
                       text_real(key_of(condition, ends.first)).text,
                       text_real(key_of(condition, ends.last)).text,
                       growth_text(answer->arena, ends, precision));
            return;
        }
    }
}

// Errors hardly depend on the device, so the first one that has them speaks for all.
void answer_with_errors(Answer *answer) {
    for (size_t i = 0; i < answer->opening->card_count && answer->count == 0; i++) {
        const OpeningCard *card = &answer->opening->cards[i];
        answer_with_sums(answer, card->device, INPUTS_UNIFORM);
        answer_with_sums(answer, card->device, INPUTS_POSITIVE);
        answer_with_conditions(answer, card->device);
        if (answer->count > 0) {
            answer->subjects[0] = card;
            answer->subject_count = 1;
            answer->mixes_sources = false;
        }
    }
}

// ---- Sizes

static bool some_precision_gains(const CaseResults *results) {
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        if (speedup_is_worth_having(case_speedup(results, precision)) &&
            !result_is_useless(results, precision)) {
            return true;
        }
    }
    return false;
}

// "GEMM gains from m = n = k = 512 on"
static const char *threshold_text(Arena *arena, const SizeFamily *family) {
    const CaseResults *results = family->members[0].results;
    const char *title = workloads[results->subject->problem.shape.workload]->title;
    size_t first = family->count;
    while (first > 0 && some_precision_gains(family->members[first - 1].results)) {
        first--;
    }
    if (first == family->count) {
        return arena_text(arena, "%s shows no clear gain at %s = %.0f", title, family->size_name,
                          family->members[first - 1].size);
    }
    return arena_text(arena, "%s gains from %s = %.0f on", title, family->size_name,
                      family->members[first].size);
}

void answer_with_sizes(Answer *answer) {
    Arena *arena = answer->arena;
    for (size_t i = 0; i < answer->subject_count; i++) {
        const FamilyList families = families_of(arena, answer->subjects[i]->device, 1);
        PhraseList thresholds = {0};
        for (size_t j = 0; j < families.count; j++) {
            if (!case_is_guessed(families.all[j].members[0].results)) {
                phrases_add(arena, &thresholds, "%s", threshold_text(arena, &families.all[j]));
            }
        }
        if (thresholds.last) {
            answer_add(answer, "On %s, %s.", answer_name(answer, i),
                       phrases_text(arena, thresholds));
        }
    }
}

void answer_with_odd_sizes(Answer *answer) {
    Arena *arena = answer->arena;
    for (size_t i = 0; i < answer->subject_count; i++) {
        const DeviceResults *device = answer->subjects[i]->device;
        const Finding *odd = &device->profile->findings[FINDING_ODD_SIZE];
        if (odd->cases == 0) {
            continue;
        }
        const CaseResults *padded = odd->results->padded[odd->row->precision];
        answer_add(answer,
                   "Sizes that are no multiple of %zu lose the tensor cores: on %s, %s takes %s as "
                   "long as %s.",
                   tensor_multiple(odd->row->precision), answer_name(answer, i),
                   case_in_brief(arena, device->usual, odd->results->subject),
                   word_rough_ratio(odd->value).text,
                   case_shape(arena, device->usual, padded->subject));
        return;
    }
}
