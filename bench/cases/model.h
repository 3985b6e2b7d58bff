// --model: a network's layers as cases, and the facts about it.
#ifndef CASES_MODEL_H
#define CASES_MODEL_H

#include "cases/gathering.h"

// Every --model, sized by --batch and --dim.
bool gather_models(Gathering *gathering, const Options *options, Error *error);

#endif
