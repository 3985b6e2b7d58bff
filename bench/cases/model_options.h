// What the command line says about a network. Free either after a failure too.
#ifndef CASES_MODEL_OPTIONS_H
#define CASES_MODEL_OPTIONS_H

#include "network/samples/feeds.h"
#include "options/options.h"

bool model_sizing_read(const Options *options, NetworkSizing *sizing,
                       Error *error); // --batch, --dim
void model_sizing_free(NetworkSizing *sizing);

bool model_samples_read(const Options *options, Samples *samples, Error *error);

#endif
