#include "network/accuracy/idioms.h"

#include <math.h>
#include <stdlib.h>

#define MOST_CANCELLATION 1e6
#define GUARDS "Add Clip Max" // which may keep a value above an epsilon

enum {
    KIND_REAL = 1 << 0,
    KIND_POSITIONS = 1 << 1, // real numbers that come from integers, through no weights
    KIND_STATISTIC = 1 << 2, // a sum or a mean, or what is made from such alone
    KIND_SQUARE = 1 << 3,
    KIND_FAINT = 1 << 4 // it has entries that a fainter input would take below the range
};

typedef struct {
    NodeFinding finding; // fine: the value belongs to no such idiom
    double figure;
} IdiomFinding;

typedef struct IdiomSlot {
    unsigned kinds;
    double epsilon; // that it cannot go below
    IdiomFinding angle, variance, logarithm;
} IdiomSlot;

bool idioms_open(Idioms *idioms, const Study *study, const Program *program, Error *error) {
    *idioms = (Idioms){study, program, allocate(program->slot_count, sizeof(IdiomSlot), error),
                       .has_logarithm = false};
    for (const Step *step = program->steps; step < program->steps + program->step_count; step++) {
        idioms->has_logarithm |= step->node && node_is(step->node, "Log");
    }
    return idioms->slots != NULL;
}

void idioms_close(Idioms *idioms) {
    free(idioms->slots);
}

static bool is_layer(const Idioms *idioms, const Step *step) {
    return step->index != NO_INDEX && idioms->study->profiles[step->index].is_layer;
}

// What all of its real inputs are, constants aside.
static unsigned kinds_read(const Idioms *idioms, const StepRun *run) {
    unsigned common = KIND_POSITIONS | KIND_STATISTIC;
    unsigned any = 0;
    for (size_t i = 0; i < run->step->input_count; i++) {
        const TracedTensor *input = step_input(run, i);
        if (value_floats(input->own.value) && !input->is_constant) {
            common &= idioms->slots[run->step->inputs[i]].kinds;
            any = common;
        }
    }
    return any;
}

static bool is_whole(const RuntimeValue *value) {
    for (size_t i = 0; i < value->count; i++) {
        if (value_floats(value)[i] != rintf(value_floats(value)[i])) {
            return false;
        }
    }
    return true;
}

// Positions may also be counted up, or be cut from a table.
static bool makes_positions(const StepRun *run) {
    const Onnx__NodeProto *node = run->step->node;
    const TracedTensor *first = step_input(run, 0);
    const ElementType type = first->own.value->type;
    if (node_is(node, "CumSum") || (first->is_constant && node_is(node, "Gather Slice"))) {
        return is_whole(step_output(run, 0)->own.value);
    }
    return node_is(node, "Range") ||
           (node_is(node, "Cast CastLike") && !element_types[type].is_real && type != ELEMENT_BOOL);
}

// A product of a column and a row is no more than a multiplication.
static unsigned kinds_made(const Idioms *idioms, const StepRun *run) {
    const Step *step = run->step;
    const RuntimeValue *first = step_input(run, 0)->own.value;
    if (!first || step_output(run, 0)->is_constant) {
        return 0;
    }
    if (makes_positions(run)) {
        return KIND_POSITIONS;
    }
    if (node_is(step->node, "ReduceMean ReduceSum ReduceSumSquare AveragePool GlobalAveragePool")) {
        return KIND_STATISTIC;
    }
    if (is_layer(idioms, step)) {
        const bool is_column = first->dims.rank > 0 && first->dims.at[first->dims.rank - 1] == 1;
        return is_column ? kinds_read(idioms, run) & KIND_POSITIONS : 0;
    }
    const bool squares = node_is(step->node, "Pow") ||
                         (node_is(step->node, "Mul") && first == step_input(run, 1)->own.value);
    return kinds_read(idioms, run) | (squares ? KIND_SQUARE : 0);
}

// How many times larger the first term of a difference is than its result, at worst.
static double cancellation_in(const StepRun *run) {
    const RuntimeValue *terms = step_input(run, 0)->own.value;
    const RuntimeValue *differences = step_output(run, 0)->own.value;
    float worst = 0;
    for (size_t i = 0; terms->count == differences->count && i < terms->count; i++) {
        worst = fmaxf(worst, fabsf(value_floats(terms)[i] / value_floats(differences)[i]));
    }
    return fmin(worst, MOST_CANCELLATION);
}

static double least_of(const RuntimeValue *value) {
    float least = INFINITY;
    for (size_t i = 0; i < value->count; i++) {
        least = fminf(least, value_floats(value)[i]);
    }
    return least;
}

static double epsilon_of(const Idioms *idioms, const StepRun *run) {
    const bool guards = run->step->node && node_is(run->step->node, GUARDS);
    double epsilon = 0;
    for (size_t i = 0; i < min_size(run->step->input_count, 2); i++) {
        const TracedTensor *input = step_input(run, i);
        epsilon = fmax(epsilon, guards && input->is_constant && value_floats(input->own.value)
                                    ? least_of(input->own.value)
                                    : idioms->slots[run->step->inputs[i]].epsilon);
    }
    return epsilon;
}

// Infinite where it has none.
static double least_magnitude(const RuntimeValue *value) {
    float least = INFINITY;
    for (size_t i = 0; i < value->count; i++) {
        const float size = fabsf(value_floats(value)[i]);
        least = size > 0 && size < least ? size : least;
    }
    return least;
}

// What a square becomes with the headroom used up.
static double fainter(const Idioms *idioms, double value, double epsilon) {
    const double headroom = idioms->study->inspection->headroom;
    return epsilon + (value - epsilon) / (headroom * headroom);
}

static bool is_faint(const Idioms *idioms, const RuntimeValue *value, double epsilon) {
    const FormatInfo *format = &formats[idioms->study->inspection->format];
    return fainter(idioms, least_magnitude(value), epsilon) <
           format->least_normal * format->unit_roundoff;
}

// Each position less each other one.
static bool takes_distances(const StepRun *run) {
    const size_t count = step_output(run, 0)->own.value->count;
    return node_is(run->step->node, "Sub") && run->step->input_count == 2 &&
           step_input(run, 0)->own.value->count < count &&
           step_input(run, 1)->own.value->count < count && !step_input(run, 0)->is_constant &&
           !step_input(run, 1)->is_constant;
}

// Each gives the error that the idiom would have with the headroom used up.
static void judge(const Idioms *idioms, const StepRun *run, IdiomSlot *made) {
    const Step *step = run->step;
    const Inspection *inspection = idioms->study->inspection;
    const TracedTensor *first = step_input(run, 0);
    const FormatInfo *format = &formats[first->own.format];
    const double headroom = inspection->headroom;
    const unsigned read = kinds_read(idioms, run);
    const bool is_angle = node_is(step->node, "Cos Sin");
    if (read & KIND_POSITIONS && (is_angle || takes_distances(run))) {
        const double reach = fmax(made->angle.figure, value_largest(first->own.value));
        if (reach * headroom * format->unit_roundoff > (is_angle ? inspection->tolerance : 1)) {
            made->angle = (IdiomFinding){NODE_TAKES_POSITIONS, reach};
        }
    }
    if (node_is(step->node, "Log") && idioms->slots[step->inputs[0]].kinds & KIND_FAINT) {
        made->logarithm = (IdiomFinding){NODE_LOSES_LOGARITHM, least_magnitude(first->own.value)};
    }
    if (!(read & KIND_STATISTIC) || first->is_constant) {
        return;
    }
    if (node_is(step->node, "Sub") && step->input_count == 2 &&
        idioms->slots[step->inputs[1]].kinds & KIND_SQUARE) {
        const double factor = fmax(made->variance.figure, cancellation_in(run));
        if (factor * headroom * format->unit_roundoff > inspection->tolerance) {
            made->variance = (IdiomFinding){NODE_CANCELS, factor};
        }
    } else if (node_is(step->node, "Sqrt")) {
        const double least = least_of(first->own.value);
        const double epsilon = idioms->slots[step->inputs[0]].epsilon;
        if (least > 0 &&
            format->least_normal * format->unit_roundoff / fainter(idioms, least, epsilon) >
                inspection->tolerance) {
            made->variance = (IdiomFinding){NODE_LOSES_VARIANCE, least};
        }
    }
}

void idioms_note(const Idioms *idioms, const StepRun *run) {
    const Step *step = run->step;
    for (size_t i = 0; i < step->output_count; i++) {
        IdiomSlot *made = &idioms->slots[step->outputs[i]];
        const TracedTensor *output = step_output(run, i);
        if (!value_floats(output->own.value)) {
            continue;
        }
        made->kinds =
            (made->kinds & KIND_FAINT) |
            (step->kind == STEP_COPY ? idioms->slots[step->inputs[i]].kinds
                                     : KIND_REAL | (step->node ? kinds_made(idioms, run) : 0));
        const bool is_guarded =
            made->kinds & KIND_STATISTIC || (step->node && node_is(step->node, GUARDS));
        made->epsilon = is_guarded ? epsilon_of(idioms, run) : 0;
        if (idioms->has_logarithm && !output->is_constant &&
            is_faint(idioms, output->own.value, made->epsilon)) {
            made->kinds |= KIND_FAINT;
        }
    }
    const TypedValue *first = &step_input(run, 0)->own;
    if (step->node && step->outputs[0] != NO_SLOT && first->format != FORMAT_FP32 &&
        value_floats(first->value)) {
        judge(idioms, run, &idioms->slots[step->outputs[0]]);
    }
}

// True where it had none.
static bool take_finding(IdiomFinding *own, IdiomFinding other) {
    const bool takes = own->finding == NODE_FINE && other.finding != NODE_FINE;
    *own = takes ? other : *own;
    return takes;
}

// Those of a step's outputs, and for a variance also of the statistics that it reads.
static IdiomSlot findings_of(const Idioms *idioms, const Step *step) {
    IdiomSlot found = {.kinds = 0};
    for (size_t i = 0; i < step->input_count + step->output_count; i++) {
        const IdiomSlot *slot = &idioms->slots[step->inputs[i]];
        const bool is_output = i >= step->input_count;
        if (is_output) {
            take_finding(&found.angle, slot->angle);
        }
        if (is_output && !is_layer(idioms, step)) {
            take_finding(&found.logarithm, slot->logarithm);
        }
        if (!is_layer(idioms, step) && (is_output || slot->kinds & KIND_STATISTIC)) {
            take_finding(&found.variance, slot->variance);
        }
    }
    return found;
}

// An angle takes in all that it is made from. A variance takes in the statistics around it, the
// squares that they sum, and their readers. A logarithm takes in the faint values that lead to it.
// True where that is more than before.
static bool spread(const Idioms *idioms, const Step *step) {
    const IdiomSlot found = findings_of(idioms, step);
    bool grew = false;
    for (size_t i = 0; i < step->input_count + step->output_count; i++) {
        IdiomSlot *slot = &idioms->slots[step->inputs[i]];
        const bool is_input = i < step->input_count;
        if (is_input && slot->kinds & KIND_REAL) {
            grew |= take_finding(&slot->angle, found.angle);
        }
        if (is_input && slot->kinds & KIND_FAINT) {
            grew |= take_finding(&slot->logarithm, found.logarithm);
        }
        if (slot->kinds & (KIND_STATISTIC | (is_input ? KIND_SQUARE : 0))) {
            grew |= take_finding(&slot->variance, found.variance);
        }
    }
    return grew;
}

void idioms_keep(const Idioms *idioms) {
    const Program *program = idioms->program;
    Inspection *inspection = idioms->study->inspection;
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t at = 0; at < program->step_count; at++) {
            grew |= spread(idioms, &program->steps[at]);
            grew |= spread(idioms, &program->steps[program->step_count - 1 - at]);
        }
    }
    for (const Step *step = program->steps; step < program->steps + program->step_count; step++) {
        IdiomSlot found = findings_of(idioms, step);
        take_finding(&found.angle, found.variance);
        take_finding(&found.angle, found.logarithm);
        if (step->kind == STEP_NODE && step->index != NO_INDEX && !inspection->keep[step->index] &&
            found.angle.finding != NODE_FINE) {
            inspection->nodes[step->index].finding = found.angle.finding;
            inspection->nodes[step->index].figure = found.angle.figure;
            inspection->keep[step->index] = true;
            inspection->at_risk++;
        }
    }
}
