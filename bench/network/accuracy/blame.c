// Finds where a trial's error comes from, in one pass. The network runs in fp32, and each value's
// shadow is that value in half. A node's error is split into what each input brings and what its
// own rounding adds, by running it on one shadow at a time. The outputs' error then flows back
// along those shares.
#include "network/accuracy/study.h"

#include <math.h>
#include <stdlib.h>

#define SPOILT 1e60     // the squared error of an Inf or a NaN
#define SATURATED 1e-60 // and of an overflow that was found harmless
#define MOST_SCORE 1e3

// A node magnifies, and a value is out of range, at this many times the error that was expected.
#define MAGNIFICATION 8.0

#define FLAG_SATURATED 1U

// A step, each time that its result is not exact. A tensor's mark counts these from 1.
typedef struct ErrorEvent {
    size_t node;             // or NO_INDEX
    bool passes;             // it only moves values, and follows its readers into fp32
    double error;            // relative
    double rounding, inside; // the shares of its error that are its own
    NodeFinding finding;     // of the first
    double figure;
    bool magnifies;
    size_t first_link, link_count;
    double blame, largest_flow;
    const struct ErrorEvent *reader; // the event that computes with it, and takes most of its blame
} ErrorEvent;

typedef struct {
    size_t source; // an event
    double share;
} ErrorLink;

typedef struct {
    const Study *study;
    size_t sample;
    Emulation emulation;
    TrialMeasure measure;
    ErrorEvent *events;
    ErrorLink *links;
    size_t event_count, link_count;
} Blame;

typedef struct {
    double apart, norm; // squared
} Distance;

static void add_distance(Distance *total, const RuntimeValue *exact, const RuntimeValue *other,
                         double end) {
    if (exact->is_sequence || !values_are_alike(exact, other)) {
        total->apart += exact->is_sequence ? 1 : SPOILT;
        return;
    }
    if (!value_floats(exact)) {
        total->apart += (double)count_differences(exact, other);
        total->norm += (double)exact->count;
        return;
    }
    for (size_t i = 0; i < exact->count; i++) {
        const double right = value_floats(exact)[i];
        const double got = value_floats(other)[i];
        if (end < INFINITY && right * got > 0 && (fabs(right) > end || isinf(got))) {
            total->apart += got == right ? 0 : SATURATED;
        } else if (isfinite(right)) {
            total->apart += isfinite(got) ? (got - right) * (got - right) : SPOILT;
            total->norm += right * right;
        }
    }
}

// Of the results of a step that has run again.
static Distance distance_of(const Blame *blame, const StepRun *run, bool saturates) {
    const double end = saturates ? formats[blame->study->inspection->format].largest : INFINITY;
    Distance total = {0, 0};
    for (size_t i = 0; i < run->step->output_count; i++) {
        if (run->results[i].value) {
            add_distance(&total, step_output(run, i)->own.value, run->results[i].value, end);
        }
    }
    return total;
}

static double error_with(const Blame *blame, StepRun *run, Emulation emulation, size_t shadows,
                         bool saturates) {
    Error refusal;
    const double apart = step_repeat(run, emulation, shadows, &refusal)
                             ? distance_of(blame, run, saturates).apart
                             : SPOILT;
    step_release_results(run);
    return apart;
}

static ErrorEvent *add_event(Blame *blame, size_t node, Error *error) {
    ErrorEvent *all = grow(blame->events, blame->event_count, sizeof *all, error);
    if (!all) {
        return NULL;
    }
    blame->events = all;
    all[blame->event_count] = (ErrorEvent){node, .first_link = blame->link_count};
    return &all[blame->event_count++];
}

// To the last event.
static bool add_link(Blame *blame, const TracedTensor *source, double share, Error *error) {
    ErrorLink *all = grow(blame->links, blame->link_count, sizeof *all, error);
    if (!all) {
        return false;
    }
    blame->links = all;
    all[blame->link_count++] = (ErrorLink){source->mark - 1, share};
    blame->events[blame->event_count - 1].link_count++;
    return true;
}

// Where error shows: in an output, a probe, a branch or a failure. The worst take most blame.
static bool add_symptom(Blame *blame, size_t node, const TracedTensor *tensor, double score,
                        Error *error) {
    if (!tensor->shadow) {
        return true;
    }
    ErrorEvent *event = add_event(blame, node, error);
    if (event) {
        event->blame = pow(fmin(score, MOST_SCORE), 4);
    }
    return event && add_link(blame, tensor, 1, error);
}

static double error_in(const Blame *blame, const TracedTensor *tensor) {
    return tensor->shadow ? blame->events[tensor->mark - 1].error : 0;
}

// What the step adds by itself: by rounding its exact result, and by what goes on inside it.
static bool weigh_own(const Blame *blame, StepRun *run, bool saturates, ErrorEvent *event,
                      Error *error) {
    const FormatInfo *format = &formats[blame->study->inspection->format];
    const bool has_rule = run->insides.has_rule;
    Distance rounding = {0, 0};
    double largest = 0;
    for (size_t i = 0; i < run->step->output_count; i++) {
        const TypedValue *own = &step_output(run, i)->own;
        if (own->format == FORMAT_FP32 || !value_floats(own->value) || run->step->is_table) {
            continue;
        }
        RuntimeValue *rounded =
            value_copy(ELEMENT_FP32, &own->value->dims, own->value->data, error);
        if (!rounded) {
            return false;
        }
        format_round(own->format, rounded->data, rounded->count);
        add_distance(&rounding, own->value, rounded, saturates ? format->largest : INFINITY);
        largest = fmax(largest, value_largest(own->value));
        value_release(rounded);
    }
    const bool is_lost =
        sqrt(rounding.apart / rounding.norm) > MAGNIFICATION * format->unit_roundoff;
    event->rounding = rounding.apart;
    event->finding = largest > format->largest ? NODE_OVERFLOWS
                     : is_lost                 ? NODE_UNDERFLOWS
                                               : NODE_ROUNDS;
    event->figure = largest;
    if (has_rule) {
        event->inside = fmax(0, error_with(blame, run, blame->emulation, NO_SHADOWS, saturates) -
                                    rounding.apart);
    }
    return true;
}

// The parts of a Concat may be judged apart, so each counts by its relative error.
static bool weigh_inputs(Blame *blame, StepRun *run, bool saturates, Error *error) {
    const Emulation exact = {ROUND_NOTHING, ACCUMULATE_FP32, 1};
    const bool joins = run->step->node && node_is(run->step->node, "Concat");
    for (size_t i = 0; i < run->step->input_count; i++) {
        const TracedTensor *input = step_input(run, i);
        const double by_itself = error_in(blame, input) * error_in(blame, input);
        if (input->shadow &&
            !add_link(blame, input,
                      joins ? by_itself
                            : error_with(blame, run, exact, i, saturates) + SATURATED * by_itself,
                      error)) {
            return false;
        }
    }
    return true;
}

static void normalise(const Blame *blame, ErrorEvent *event) {
    ErrorLink *links = blame->links + event->first_link;
    double total = event->rounding + event->inside;
    for (size_t i = 0; i < event->link_count; i++) {
        total += links[i].share;
    }
    if (total > 0) {
        event->rounding /= total;
        event->inside /= total;
        for (size_t i = 0; i < event->link_count; i++) {
            links[i].share /= total;
        }
    }
}

static bool passes_values(const Blame *blame, const StepRun *run) {
    const size_t node = run->step->index;
    const Study *study = blame->study;
    if (node == NO_INDEX) {
        return true;
    }
    return study->is_as_it_stands ? node_is(run->step->node, "Cast")
                                  : study->converter.traits[node].role == ROLE_MOVES;
}

// The step has run on the shadows, and its results differ from the exact ones.
static bool add_step(Blame *blame, StepRun *run, Distance distance, bool saturates, Error *error) {
    ErrorEvent *event = add_event(blame, run->step->index, error);
    if (!event) {
        return false;
    }
    double before = formats[blame->study->inspection->format].unit_roundoff;
    bool rounds = run->step->input_count == 0;
    for (size_t i = 0; i < run->step->input_count; i++) {
        before = fmax(before, error_in(blame, step_input(run, i)));
        rounds |= i == 0 &&
                  (step_input(run, 0)->own.format == FORMAT_FP32 || !step_input(run, 0)->shadow);
    }
    for (size_t i = 0; i < run->step->output_count; i++) {
        TracedTensor *output = step_output(run, i);
        output->shadow = value_share(run->results[i].value);
        output->mark = output->shadow ? blame->event_count : 0;
        output->flags = saturates && output->shadow ? FLAG_SATURATED : 0;
    }
    step_release_results(run);
    event->passes = passes_values(blame, run);
    event->error =
        distance.norm > 0 ? fmin(sqrt(distance.apart / distance.norm), MOST_SCORE) : before;
    event->magnifies = event->error > MAGNIFICATION * before;
    const bool has_own =
        !event->passes || (rounds && !(run->step->node && node_is(run->step->node, "Concat")));
    if ((has_own && !weigh_own(blame, run, saturates, event, error)) ||
        !weigh_inputs(blame, run, saturates, error)) {
        return false;
    }
    normalise(blame, event);
    return true;
}

static bool on_probe(Blame *blame, const StepRun *run, Error *error) {
    const size_t node = run->step->index;
    const TracedTensor *scores = step_input(run, 0);
    if (blame->measure != MEASURE_PROBES || node == NO_INDEX ||
        !blame->study->profiles[node].probe || !scores->shadow) {
        return true;
    }
    const double effect = probe_change(run->step->node, scores->own.value, scores->shadow).effect;
    return add_symptom(blame, node, scores, effect / blame->study->inspection->tolerance, error);
}

static bool on_step(void *context, StepRun *run, Error *error) {
    Blame *blame = context;
    const Step *step = run->step;
    if (step->kind == STEP_COPY || step->kind == STEP_JUMP) {
        return step->kind == STEP_COPY ||
               add_symptom(blame, NO_INDEX, step_input(run, 0), INFINITY, error);
    }
    bool is_due = step_format(run) != FORMAT_FP32;
    bool saturates = step->index == NO_INDEX
                         ? step->kind == STEP_LOAD
                         : blame->study->profiles[step->index].overflows_harmlessly;
    for (size_t i = 0; i < step->input_count; i++) {
        is_due |= step_input(run, i)->shadow != NULL;
        saturates |= step->index == NO_INDEX && step_input(run, i)->flags;
    }
    Error refusal;
    bool ok = on_probe(blame, run, error);
    if (!ok || !is_due) {
        return ok;
    }
    if (!step_repeat(run, blame->emulation, ALL_SHADOWS, &refusal)) {
        for (size_t i = 0; ok && i < step->input_count; i++) {
            ok = add_symptom(blame, step->index, step_input(run, i), INFINITY, error);
        }
        return ok;
    }
    const Distance distance = distance_of(blame, run, saturates);
    ok = distance.apart == 0 || add_step(blame, run, distance, saturates, error);
    step_release_results(run);
    return ok;
}

static bool on_output(void *context, size_t position, const TracedTensor *tensor, Error *error) {
    Blame *blame = context;
    OutputChange change;
    return blame->measure != MEASURE_OUTPUTS || !tensor->shadow ||
           (study_compare(blame->study, blame->sample, position, tensor->shadow, &change, error) &&
            add_symptom(blame, NO_INDEX, tensor, output_score(blame->study, &change), error));
}

// ---- The flow back ----

static bool add_remedy(Remedies *remedies, Remedy remedy, Error *error) {
    if (!(remedy.share > 0)) {
        return true;
    }
    Remedy *all = grow(remedies->all, remedies->count, sizeof *all, error);
    if (all) {
        remedies->all = all;
        all[remedies->count++] = remedy;
    }
    return all != NULL;
}

// A value stays unrounded only if both the node that makes it and the one that reads it are kept.
static Remedy keeping_both(const ErrorEvent *source, const ErrorEvent *reader, double share) {
    Remedy remedy = {{source->node, reader ? reader->node : NO_INDEX},
                     {source->finding, NODE_CARRIES},
                     {source->figure, source->figure},
                     .share = share};
    if (source->node == NO_INDEX) {
        remedy.findings[1] = source->finding == NODE_OVERFLOWS    ? NODE_READS_LARGE
                             : source->finding == NODE_UNDERFLOWS ? NODE_READS_SMALL
                                                                  : NODE_ROUNDS;
    }
    const ErrorEvent *const events[] = {source, reader};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        if (events[i] && events[i]->magnifies && remedy.findings[i] > NODE_MAGNIFIES) {
            remedy.findings[i] = NODE_MAGNIFIES;
            remedy.figures[i] = events[i]->error;
        }
    }
    return remedy;
}

static bool flow_back(const Blame *blame, Remedies *remedies, Error *error) {
    double total = 0;
    for (size_t i = 0; i < blame->event_count; i++) {
        total += blame->events[i].blame;
    }
    bool ok = true;
    for (size_t at = blame->event_count; ok && total > 0 && at-- > 0;) {
        const ErrorEvent *event = &blame->events[at];
        const ErrorEvent *reader = event->passes ? event->reader : event;
        ok = add_remedy(remedies,
                        (Remedy){{event->node, NO_INDEX},
                                 {NODE_SUM_DRIFTS},
                                 {event->error},
                                 .share = event->blame * event->inside / total},
                        error);
        for (size_t i = 0; ok && i < event->link_count; i++) {
            const ErrorLink *link = &blame->links[event->first_link + i];
            ErrorEvent *source = &blame->events[link->source];
            const double flow = event->blame * link->share;
            source->blame += flow;
            if (flow > source->largest_flow) {
                source->largest_flow = flow;
                source->reader = reader;
            }
            ok = add_remedy(remedies, keeping_both(source, reader, flow * source->rounding / total),
                            error);
        }
    }
    return ok;
}

bool blame_trial(const Study *study, const Program *program, size_t trial, TrialMeasure measure,
                 Remedies *remedies, Error *error) {
    Blame blame = {study, trial_sample(trial), trial_emulation(trial), .measure = measure};
    Inference inference = {.emulation = {ROUND_NOTHING, ACCUMULATE_FP32, 1}};
    const bool ok = study_interpret(study, program, blame.sample,
                                    &(Observer){&blame, on_step, on_output}, &inference, error) &&
                    flow_back(&blame, remedies, error);
    free(blame.links);
    free(blame.events);
    return ok;
}
