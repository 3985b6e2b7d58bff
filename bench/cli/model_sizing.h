// Reads --batch and --dim.
#ifndef CLI_MODEL_SIZING_H
#define CLI_MODEL_SIZING_H

#include "cli/options.h"
#include "input/network/network.h"

// Free it after a failure too.
bool model_sizing_read(const Options *options, Sizing *sizing, Error *error);
void model_sizing_free(Sizing *sizing);

#endif
