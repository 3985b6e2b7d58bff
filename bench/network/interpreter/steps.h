// A model as one list of steps. Branches and loops become jumps, so their nodes run like any other.
#ifndef NETWORK_INTERPRETER_STEPS_H
#define NETWORK_INTERPRETER_STEPS_H

#include "network/onnx/flat.h"

// Values lie in slots. This one stays empty, for what a node leaves out.
#define NO_SLOT 0

typedef enum {
    STEP_NODE,
    STEP_LOAD, // a stored tensor, for one reader, so that it takes memory no longer than that
    STEP_COPY, // each input to its output, all at once
    STEP_JUMP  // always, or unless its input is true
} StepKind;

typedef struct {
    StepKind kind;
    // Among the flat model's nodes, or NO_INDEX. A branch or a loop has the copy to its outputs.
    size_t index;
    const Onnx__NodeProto *node;
    int64_t version; // of the node's domain
    const Onnx__TensorProto *stored;
    bool is_table; // of which a Gather takes a few rows: those are rounded, and not the whole
    bool is_in_loop;
    size_t *inputs, *outputs; // slots, in one array: the outputs follow the inputs
    size_t input_count, output_count;
    size_t target; // of a jump
} Step;

typedef struct {
    const FlatModel *flat;
    Step *steps;
    size_t *last_uses; // of each slot: the step after which its value can go
    size_t *outputs;   // the slot of each of the model's
    size_t step_count, slot_count, output_count;
    size_t widest;    // the most inputs and outputs of one step
    NameTable inputs; // the slots that are fed, in fp32 where the model asks for halves
    Arena arena;
} Program;

#endif
