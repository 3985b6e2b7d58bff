#include "run/worker/measure.h"

#include "run/worker/admission.h"
#include "run/worker/timer.h"
#include "support/text.h"

#include <math.h>

typedef struct {
    Trial trial;
    Result result;
    double call_s;
    bool waiting; // admitted, with no result given yet
} Entrant;

typedef struct {
    Station *station;
    const Task *task;
    const Listener *listener;
    size_t room;
    Exam exams[2]; // for exact kernels, and for inexact ones; posed when first needed
    Entrant entrants[PRECISION_COUNT];
} Measuring;

static void announce(const Measuring *measuring, Step step, const Entrant *entrant) {
    const double host_s = exam_host_seconds(&entrant->trial.job.shape);
    const double expected_s = step == STEP_PLANNING ? 0 : host_s + entrant->call_s;
    measuring->listener->phase(measuring->listener->context,
                               (Phase){step, entrant->trial.job.precision, expected_s});
}

// False where the work has to stop.
static bool give_result(const Measuring *measuring, Entrant *entrant) {
    const Precision precision = entrant->trial.job.precision;
    announce(measuring, STEP_CLOSING, entrant);
    trial_end(&entrant->trial);
    entrant->waiting = false;
    measuring->listener->result(measuring->listener->context, precision, &entrant->result);
    return !status_is_failure(entrant->result.outcome.status);
}

static bool give_refusal(const Measuring *measuring, Entrant *entrant, const Error *error) {
    entrant->result.outcome = *error;
    return give_result(measuring, entrant);
}

static bool admit(Measuring *measuring, Precision precision, Error *error) {
    Entrant *entrant = &measuring->entrants[precision];
    Trial *trial = &entrant->trial;
    entrant->result = result_empty();
    // The operands alone are tried first, so that no implementation plans for an absurd size.
    if (!trial_begin(trial, measuring->station, &measuring->task->problem.shape, precision,
                     error) ||
        !admission_fits(&trial->job, measuring->room, error)) {
        return false;
    }
    announce(measuring, STEP_PLANNING, entrant);
    if (!trial_plan(trial, measuring->station, error)) {
        return false;
    }
    entrant->result.arithmetic = trial->job.arithmetic;
    text_copy(entrant->result.algorithm, sizeof entrant->result.algorithm, trial->job.algorithm);
    return admission_fits(&trial->job, measuring->room, error) &&
           admission_probe(measuring->station, measuring->task, precision, measuring->listener,
                           &entrant->call_s, error);
}

// Leaves the case's own inputs on the device, so that the data that was checked is what is timed.
static bool examine(Measuring *measuring, Entrant *entrant, Error *error) {
    Trial *trial = &entrant->trial;
    Result *result = &entrant->result;
    Exam *exam = &measuring->exams[trial->job.inexact];
    announce(measuring, STEP_REFERENCE, entrant);
    if (exam->count == 0 && !exam_pose_with(trial->job.device->crew, &measuring->task->problem,
                                            trial->job.inexact, exam, error)) {
        exam_free(exam);
        return false;
    }
    if (!trial_allocate(trial, error)) {
        return false;
    }
    const Footprint footprint = buffers_footprint(&trial->job);
    result->memory_bytes = (double)(footprint.operands + footprint.workspace);
    result->workspace_bytes = (double)footprint.workspace;
    const size_t context_bytes = trial->job.device->context_bytes;
    result->context_bytes = context_bytes > 0 ? (double)context_bytes : NAN;

    for (size_t i = 0; i < exam->count; i++) {
        const Exercise *exercise = &exam->exercises[i];
        Accuracy of_check = result_empty().accuracy;
        Accuracy *accuracy = i + 1 < exam->count ? &of_check : &result->accuracy;
        announce(measuring, STEP_CHECKING, entrant);
        if (!trial_load(trial, exercise->inputs, error) ||
            !trial_time(trial, 1, CACHE_WARM, &entrant->call_s, error) ||
            !trial_mark(trial, exercise, accuracy, error)) {
            return false;
        }
    }
    return true;
}

// Precisions are timed together as far as memory allows. Where that memory is the host's, the
// worker also keeps within three times the fp32 operands, plus a constant.
static size_t round_budget(const Measuring *measuring) {
    const Problem *problem = &measuring->task->problem;
    if (!measuring->station->device.info.shares_host_memory) {
        return measuring->room;
    }
    const size_t allowed = 3 * sizeof(float) * shape_elements(&problem->shape) + 64 * MIB;
    return min_size(measuring->room, allowed - min_size(allowed, exam_host_bytes(problem)));
}

// Examines as many of the waiting entrants as fit, times them, and gives their results.
// False when no round should follow.
static bool run_round(Measuring *measuring) {
    Entrant *members[PRECISION_COUNT];
    Contender contenders[PRECISION_COUNT];
    size_t count = 0;
    size_t used = 0;
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        Entrant *entrant = &measuring->entrants[i];
        const size_t bytes = entrant->waiting ? buffers_footprint(&entrant->trial.job).total : 0;
        Error error;
        if (!entrant->waiting || (count > 0 && used + bytes > round_budget(measuring))) {
            continue;
        }
        if (examine(measuring, entrant, &error)) {
            used += bytes;
            members[count] = entrant;
            contenders[count++] = (Contender){&entrant->trial, entrant->call_s, &entrant->result};
        } else if (!give_refusal(measuring, entrant, &error)) {
            return false;
        }
    }
    const Method *method = &measuring->task->method;
    const bool timed =
        method->check_only || timer_race(contenders, count, method, measuring->listener);
    for (size_t i = 0; i < count; i++) {
        if (timed || members[i]->result.outcome.status != STATUS_OK) {
            give_result(measuring, members[i]);
        }
    }
    return timed && count > 0;
}

void measure_task(Station *station, const Task *task, const Listener *listener) {
    Measuring measuring = {.station = station,
                           .task = task,
                           .listener = listener,
                           .room = admission_room(&station->device, &task->problem)};
    station->precedents = task->precedents;
    bool going = true;
    for (size_t i = 0; going && i < PRECISION_COUNT; i++) {
        Entrant *entrant = &measuring.entrants[i];
        Error error;
        if (precision_in(task->method.precisions, i)) {
            entrant->waiting = admit(&measuring, (Precision)i, &error);
            going = entrant->waiting || give_refusal(&measuring, entrant, &error);
        }
    }
    while (going) {
        going = run_round(&measuring);
    }
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        trial_end(&measuring.entrants[i].trial);
    }
    for (size_t i = 0; i < COUNT_OF(measuring.exams); i++) {
        exam_free(&measuring.exams[i]);
    }
}
