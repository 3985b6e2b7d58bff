// Reads --batch and --dim.
#ifndef CASES_MODEL_SIZING_H
#define CASES_MODEL_SIZING_H

#include "network/network.h"
#include "options/options.h"

// Free it after a failure too.
bool model_sizing_read(const Options *options, NetworkSizing *sizing, Error *error);
void model_sizing_free(NetworkSizing *sizing);

#endif
