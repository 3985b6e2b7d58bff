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
} Measurement;

typedef struct {
    DeviceSession *session;
    const Task *task;
    const Listener *listener;
    size_t room;
    TestSet test_sets[2]; // for exact kernels, and for inexact ones; set up when first needed
    Measurement measurements[PRECISION_COUNT];
} Measuring;

static void announce(const Measuring *measuring, WorkerStep step, const Measurement *measurement) {
    const double host_s = test_set_host_seconds(&measurement->trial.job.shape);
    const double expected_s = step == STEP_PLANNING ? 0 : host_s + measurement->call_s;
    measuring->listener->phase(measuring->listener->context,
                               (Phase){step, measurement->trial.job.precision, expected_s});
}

// False where the work has to stop.
static bool give_result(const Measuring *measuring, Measurement *measurement) {
    const Precision precision = measurement->trial.job.precision;
    announce(measuring, STEP_CLOSING, measurement);
    trial_end(&measurement->trial);
    measurement->waiting = false;
    measuring->listener->result(measuring->listener->context, precision, &measurement->result);
    return !status_is_failure(measurement->result.outcome.status);
}

static bool give_refusal(const Measuring *measuring, Measurement *measurement, const Error *error) {
    measurement->result.outcome = *error;
    return give_result(measuring, measurement);
}

static bool admit(Measuring *measuring, Precision precision, Error *error) {
    Measurement *measurement = &measuring->measurements[precision];
    Trial *trial = &measurement->trial;
    measurement->result = result_empty();
    // The operands alone are tried first, so that no implementation plans for an absurd size.
    if (!trial_begin(trial, measuring->session, &measuring->task->problem.shape, precision,
                     error) ||
        !admission_fits(&trial->job, measuring->room, error)) {
        return false;
    }
    announce(measuring, STEP_PLANNING, measurement);
    if (!trial_plan(trial, measuring->session, error)) {
        return false;
    }
    measurement->result.arithmetic = trial->job.arithmetic;
    measurement->result.exactness = trial->job.inexact ? EXACTNESS_INEXACT : EXACTNESS_EXACT;
    text_copy(measurement->result.algorithm, sizeof measurement->result.algorithm,
              trial->job.algorithm);
    return admission_fits(&trial->job, measuring->room, error) &&
           admission_probe(measuring->session, measuring->task, precision, measuring->listener,
                           &measurement->call_s, error);
}

// Leaves the case's own inputs on the device, so that the data that was checked is what is timed.
static bool examine(Measuring *measuring, Measurement *measurement, Error *error) {
    Trial *trial = &measurement->trial;
    Result *result = &measurement->result;
    TestSet *test_set = &measuring->test_sets[trial->job.inexact];
    announce(measuring, STEP_REFERENCE, measurement);
    const TestProblem common = {.problem = measuring->task->problem,
                                .precisions = measuring->task->method.precisions,
                                .inexact = trial->job.inexact,
                                .parallel = trial->job.device->parallel};
    if (test_set->count == 0 && !test_set_up(&common, test_set, error)) {
        test_set_free(test_set);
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

    for (size_t i = 0; i < test_set->count; i++) {
        const TestProblem *test = &test_set->tests[i];
        Values inputs[MOST_OPERANDS];
        test_inputs(test, trial->job.precision, inputs);
        Accuracy of_check = result_empty().accuracy;
        Accuracy *accuracy = i + 1 < test_set->count ? &of_check : &result->accuracy;
        announce(measuring, STEP_CHECKING, measurement);
        if (!trial_load(trial, inputs, error) ||
            !trial_time(trial, 1, CACHE_WARM, &measurement->call_s, error) ||
            !trial_check(trial, test, accuracy, error)) {
            return false;
        }
    }
    return true;
}

// Precisions are timed together as far as memory allows. Where that memory is the host's, the
// worker also keeps within three times the fp32 operands, plus a constant.
static size_t round_budget(const Measuring *measuring) {
    const Problem *problem = &measuring->task->problem;
    if (!measuring->session->device.info.shares_host_memory) {
        return measuring->room;
    }
    const size_t allowed = 3 * sizeof(float) * shape_elements(&problem->shape) + 64 * MIB;
    return min_size(measuring->room, allowed - min_size(allowed, test_set_host_bytes(problem)));
}

// Examines as many of the waiting entrants as fit, times them, and gives their results.
// False when no round should follow.
static bool run_round(Measuring *measuring) {
    Measurement *members[PRECISION_COUNT];
    TimedTrial timed_trials[PRECISION_COUNT];
    size_t count = 0;
    size_t used = 0;
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        Measurement *measurement = &measuring->measurements[i];
        const size_t bytes =
            measurement->waiting ? buffers_footprint(&measurement->trial.job).total : 0;
        Error error;
        if (!measurement->waiting || (count > 0 && used + bytes > round_budget(measuring))) {
            continue;
        }
        if (examine(measuring, measurement, &error)) {
            used += bytes;
            members[count] = measurement;
            timed_trials[count++] =
                (TimedTrial){&measurement->trial, measurement->call_s, &measurement->result};
        } else if (!give_refusal(measuring, measurement, &error)) {
            return false;
        }
    }
    const RunSettings *method = &measuring->task->method;
    const bool timed =
        method->check_only || timer_race(timed_trials, count, method, measuring->listener);
    for (size_t i = 0; i < count; i++) {
        if (timed || members[i]->result.outcome.status != STATUS_OK) {
            give_result(measuring, members[i]);
        }
    }
    return timed && count > 0;
}

void measure_task(DeviceSession *session, const Task *task, const Listener *listener) {
    Measuring measuring = {.session = session,
                           .task = task,
                           .listener = listener,
                           .room = admission_room(&session->device, &task->problem)};
    session->precedents = task->precedents;
    bool going = true;
    for (size_t i = 0; going && i < PRECISION_COUNT; i++) {
        Measurement *measurement = &measuring.measurements[i];
        Error error;
        if (precision_in(task->method.precisions, i)) {
            measurement->waiting = admit(&measuring, (Precision)i, &error);
            going = measurement->waiting || give_refusal(&measuring, measurement, &error);
        }
    }
    while (going) {
        going = run_round(&measuring);
    }
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        trial_end(&measuring.measurements[i].trial);
    }
    for (size_t i = 0; i < COUNT_OF(measuring.test_sets); i++) {
        test_set_free(&measuring.test_sets[i]);
    }
}
