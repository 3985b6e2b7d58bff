// One step in true half.
#ifndef NETWORK_INTERPRETER_ARITHMETIC_H
#define NETWORK_INTERPRETER_ARITHMETIC_H

#include "network/interpreter/emulation.h"
#include "network/interpreter/program.h"

// For a node or a load. It fills in the outputs, or leaves them empty and fails.
bool step_apply(const Program *program, const Step *step, Emulation emulation,
                const TypedValue *inputs, TypedValue *outputs, Insides *insides, Error *error);

#endif
