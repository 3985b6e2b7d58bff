// --model: a network's layers as cases, and the facts about it.
#ifndef CLI_MODEL_H
#define CLI_MODEL_H

#include "cli/gathering.h"

// Every --model, sized by --batch and --dim.
bool gather_models(Gathering *gathering, const Options *options, Error *error);

#endif
