// Runs a program a step at a time, so that every value can be looked at, and only those that are
// still needed take memory. For a worker, after runtime_open. The runtime never opens a file.
#ifndef NETWORK_INTERPRETER_INTERPRETER_H
#define NETWORK_INTERPRETER_INTERPRETER_H

#include "network/interpreter/arithmetic.h"
#include "network/samples/feeds.h"

typedef struct {
    TypedValue own;
    bool is_constant; // the same for all inputs
    // These belong to the observer. They start empty, and go with the value through copies.
    RuntimeValue *shadow; // what another emulation makes of it; NULL: the same
    size_t mark;
    unsigned flags;
    double largest;
} TracedTensor;

// A step that has just run.
typedef struct {
    const Program *program;
    const Step *step;
    TracedTensor *slots;
    Insides insides;
    TypedValue *arguments, *results; // room to run it again
} StepRun;

static inline TracedTensor *step_input(const StepRun *run, size_t position) {
    return &run->slots[position < run->step->input_count ? run->step->inputs[position] : NO_SLOT];
}

static inline TracedTensor *step_output(const StepRun *run, size_t position) {
    return &run->slots[run->step->outputs[position]];
}

Format step_format(const StepRun *run); // the half that it reads or makes; or else fp32

// Which inputs' shadows stand in for them: one's position, or one of these.
#define ALL_SHADOWS (NO_INDEX - 1)
#define NO_SHADOWS NO_INDEX

// Runs a node or a load again, into `results`. Those are for the caller to release or to take.
bool step_repeat(StepRun *run, Emulation emulation, size_t shadows, Error *error);
void step_release_results(const StepRun *run);

// Each is optional.
typedef struct {
    void *context;
    bool (*step)(void *context, StepRun *run, Error *error); // of any kind
    bool (*output)(void *context, size_t position, const TracedTensor *tensor, Error *error);
} Observer;

typedef struct {
    Emulation emulation;
    size_t most_turns; // of all loops together; 0: any number
    // Results.
    size_t turns;
    unsigned differs;     // as in Insides, of all steps
    bool has_node_failed; // as opposed to the observer
} Inference;

// `network` is the one that the feeds were made for.
bool interpret(const Program *program, const Network *network, const Feeds *feeds,
               const Observer *observer, Inference *inference, Error *error);

#endif
