// A program while it is built. The first failure is kept, and what follows it does nothing.
#ifndef NETWORK_INTERPRETER_BUILDER_H
#define NETWORK_INTERPRETER_BUILDER_H

#include "network/interpreter/steps.h"

typedef struct {
    Program *program;
    const Onnx__ModelProto *model;
    NameTable names; // to `origins`
    struct Origin *origins;
    size_t origin_count;
    unsigned loop_depth;
    Error failure;
} ProgramBuilder;

size_t *program_new_slots(ProgramBuilder *builder, size_t count); // all NO_SLOT; NULL on failure
size_t program_new_slot(ProgramBuilder *builder);
size_t program_define(ProgramBuilder *builder, const char *name); // a new slot, by that name
size_t program_read(ProgramBuilder *builder, const char *name);   // may add the steps that make it

// Copies the step's slots. Returns its position.
size_t program_add(ProgramBuilder *builder, Step step);

// Adds a node that the model does not have, and returns its output. It has up to three inputs.
size_t program_make(ProgramBuilder *builder, const char *op_type, const size_t inputs[3],
                    const Onnx__AttributeProto *attributes, size_t attribute_count);

void program_add_graph(ProgramBuilder *builder, const Onnx__GraphProto *graph); // after its inputs

// For an If, a Loop or a Scan; false for any other node.
bool program_add_control(ProgramBuilder *builder, const Onnx__NodeProto *node, size_t index);

#endif
