// Runs a mixed model in true half, and compares it with the references.
#include "network/accuracy/study.h"

#include <math.h>

// Rounding may cost a loop more turns, or keep it from ending.
#define TURN_ALLOWANCE 16

#define MASK_LEVEL 1e3 // scores beyond it are as good as infinite

bool candidate_open(Candidate *candidate, const Study *study, Error *error) {
    *candidate = (Candidate){.mixed.model = study->flat->model};
    return (study->is_as_it_stands || converter_rewrite(&study->converter, study->inspection->keep,
                                                        &candidate->mixed, error)) &&
           program_build(&candidate->program, study->flat, candidate->mixed.model, error);
}

void candidate_close(Candidate *candidate) {
    program_free(&candidate->program);
    mixed_model_free(&candidate->mixed);
}

// An exponential turns an absolute error into a relative one. With an error of e in each of two
// equal scores, their softmax is off by e over the root of 2.
ProbeChange probe_change(const Onnx__NodeProto *node, const RuntimeValue *exact,
                         const RuntimeValue *other) {
    const bool is_exponent = node_is(node, "Exp LogSoftmax Sigmoid Softmax");
    double apart = 0;
    double norm = 0;
    double count = 0;
    for (size_t i = 0; value_floats(exact) && values_are_alike(exact, other) && i < exact->count;
         i++) {
        const double right = value_floats(exact)[i];
        const double got = value_floats(other)[i];
        if (isfinite(got) &&
            fabs(right) < (is_exponent ? MASK_LEVEL : formats[FORMAT_FP16].largest)) {
            apart += (got - right) * (got - right);
            norm += right * right;
            count++;
        }
    }
    norm = is_exponent ? fmax(norm, count) : norm;
    const double error = norm > 0 ? sqrt(apart / norm) : 0;
    return (ProbeChange){error, is_exponent && count > 0 ? sqrt(apart / count / 2) : error};
}

typedef struct {
    const Study *study;
    size_t sample;
    Trial *trial;
} TrialRun;

static bool on_step(void *context, StepRun *run, Error *error) {
    (void)error;
    const TrialRun *own = context;
    const size_t index = run->step->index;
    const size_t probe = index == NO_INDEX ? 0 : own->study->profiles[index].probe;
    const RuntimeValue *exact = own->study->references[own->sample].values[probe];
    if (probe && exact) {
        const ProbeChange change =
            probe_change(run->step->node, exact, step_input(run, 0)->own.value);
        ProbeChange *worst = &own->trial->probes;
        own->trial->worst_probe = change.error > worst->error ? index : own->trial->worst_probe;
        *worst =
            (ProbeChange){fmax(worst->error, change.error), fmax(worst->effect, change.effect)};
    }
    return true;
}

static bool on_output(void *context, size_t position, const TracedTensor *tensor, Error *error) {
    const TrialRun *own = context;
    return study_compare(own->study, own->sample, position, tensor->own.value,
                         &own->trial->outputs[position], error);
}

static bool run(Study *study, const Program *program, size_t index, unsigned *differs,
                Error *error) {
    Trial *trial = &study->trials[index];
    TrialRun own = {study, trial_sample(index), trial};
    const size_t turns = study->references[own.sample].turns;
    Inference inference = {trial_emulation(index),
                           .most_turns = TURN_ALLOWANCE * (turns + TURN_ALLOWANCE)};
    *trial = (Trial){.outputs = trial->outputs, .worst_probe = NO_INDEX};
    study->trials_run++;
    const bool ran = study_interpret(study, program, trial_sample(index),
                                     &(Observer){&own, on_step, on_output}, &inference, error);
    *differs = ran ? inference.differs : ~0U;
    if (ran || !inference.has_node_failed || error->status != STATUS_ERROR) {
        return ran;
    }
    error_set(&trial->failure, STATUS_ERROR, "on the rounded values, %s", error->message);
    for (size_t i = 0; i < study->output_count; i++) {
        trial->outputs[i] = (OutputChange){NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    }
    return true;
}

bool trial_run(Study *study, const Program *program, size_t trial, Error *error) {
    unsigned differs = 0;
    return run(study, program, trial, &differs, error);
}

static void copy_trial(const Study *study, size_t from, size_t to) {
    OutputChange *outputs = study->trials[to].outputs;
    study->trials[to] = study->trials[from];
    study->trials[to].outputs =
        memcpy(outputs, study->trials[from].outputs, study->output_count * sizeof *outputs);
}

// The first run tells which of the others would only repeat one.
bool trials_run_sample(Study *study, const Program *program, size_t sample, Error *error) {
    const size_t first = sample * ACCUMULATION_COUNT;
    unsigned differs = 0;
    if (!run(study, program, first + ACCUMULATE_SERIAL, &differs, error)) {
        return false;
    }
    if (!(differs >> ACCUMULATE_SERIAL & 1)) {
        copy_trial(study, first + ACCUMULATE_SERIAL, first + ACCUMULATE_FP32);
    } else if (!trial_run(study, program, first + ACCUMULATE_FP32, error)) {
        return false;
    }
    if (!(differs >> ACCUMULATE_STRIDED & 1)) {
        copy_trial(study, first + ACCUMULATE_FP32, first + ACCUMULATE_STRIDED);
        return true;
    }
    return trial_run(study, program, first + ACCUMULATE_STRIDED, error);
}

bool trials_run_all(Study *study, const Program *program, Error *error) {
    bool ok = true;
    for (size_t sample = 0; ok && sample < study->request->samples->count; sample++) {
        ok = trials_run_sample(study, program, sample, error);
    }
    return ok;
}

double output_score(const Study *study, const OutputChange *change) {
    return change->nonfinite > 0 || change->rows_changed > 0
               ? INFINITY
               : fmax(0, change->error / study->inspection->tolerance);
}

double trial_score(const Study *study, size_t trial, TrialMeasure measure) {
    const Trial *own = &study->trials[trial];
    if (measure == MEASURE_PROBES) {
        return own->probes.effect / study->inspection->tolerance;
    }
    double score = own->failure.status == STATUS_OK ? 0 : INFINITY;
    for (size_t i = 0; i < study->output_count; i++) {
        score = fmax(score, output_score(study, &own->outputs[i]));
    }
    return score;
}

size_t trials_worst(const Study *study, TrialMeasure measure) {
    size_t worst = 0;
    for (size_t i = 1; i < study->trial_count; i++) {
        worst = trial_score(study, i, measure) > trial_score(study, worst, measure) ? i : worst;
    }
    return worst;
}

// ---- Into the inspection ----

static bool is_among(Conversion conversion, size_t trial) {
    const bool is_serial = trial_emulation(trial).accumulation == ACCUMULATE_SERIAL;
    return conversion == CONVERSION_KEPT || is_serial == (conversion == CONVERSION_SERIAL);
}

static bool is_worse(const Study *study, const OutputChange *a, const OutputChange *b) {
    const int orders[] = {order_of(output_score(study, a), output_score(study, b)),
                          order_of(a->error, b->error)};
    return first_order(orders, COUNT_OF(orders)) > 0;
}

static double total_of(double a, double b) {
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static OutputChange pool_output(const Study *study, Conversion conversion, size_t output) {
    OutputChange pooled = {NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    for (size_t first = 0; first < study->trial_count; first += ACCUMULATION_COUNT) {
        const OutputChange *worst = NULL;
        for (size_t i = first; i < first + ACCUMULATION_COUNT; i++) {
            const OutputChange *own = &study->trials[i].outputs[output];
            worst =
                is_among(conversion, i) && (!worst || is_worse(study, own, worst)) ? own : worst;
        }
        pooled = (OutputChange){fmax(pooled.error, worst->error),
                                pooled.error >= worst->error ? pooled.part : worst->part,
                                total_of(pooled.nonfinite, worst->nonfinite),
                                first == 0 ? worst->top : pooled.top,
                                total_of(pooled.rows, worst->rows),
                                total_of(pooled.rows_changed, worst->rows_changed),
                                total_of(pooled.rows_tied, worst->rows_tied)};
    }
    return pooled;
}

void trials_count_ties(const Study *study) {
    for (size_t output = 0; output < study->output_count; output++) {
        const OutputChange pooled = pool_output(study, CONVERSION_ROUNDED, output);
        study->breaks_ties[output] |= are_too_many_ties(&pooled);
        for (size_t i = 0; study->breaks_ties[output] && i < study->trial_count; i++) {
            count_ties_as_changes(&study->trials[i].outputs[output]);
        }
    }
}

void trials_report(const Study *study, Conversion conversion) {
    Inspection *inspection = study->inspection;
    ConversionReport *report = &inspection->conversions[conversion];
    *report = (ConversionReport){.was_run = true};
    double worst = -1;
    for (size_t i = 0; i < study->trial_count; i++) {
        const Trial *trial = &study->trials[i];
        if (!is_among(conversion, i)) {
            continue;
        }
        if (trial_score(study, i, MEASURE_OUTPUTS) > worst) {
            worst = trial_score(study, i, MEASURE_OUTPUTS);
            report->worst_sample = trial_sample(i);
        }
        if (trial->failure.status != STATUS_OK) {
            report->failure = trial->failure;
        }
        if (conversion == CONVERSION_ROUNDED && trial->probes.error > inspection->hidden_error) {
            inspection->hidden_error = trial->probes.error;
            inspection->hidden_node = trial->worst_probe;
        }
    }
    for (size_t i = 0; i < study->output_count; i++) {
        inspection->outputs[i].conversions[conversion] = pool_output(study, conversion, i);
    }
}
