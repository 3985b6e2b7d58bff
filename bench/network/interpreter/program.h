// Turns a model into its steps.
#ifndef NETWORK_INTERPRETER_PROGRAM_H
#define NETWORK_INTERPRETER_PROGRAM_H

#include "network/interpreter/steps.h"

// `model` is the flat model's, or a conversion of it. Free the program after a failure too.
bool program_build(Program *program, const FlatModel *flat, const Onnx__ModelProto *model,
                   Error *error);
void program_free(Program *program);

#endif
