// --fail-on: the verdicts on networks decide the exit code.
#ifndef OUTPUT_GATE_H
#define OUTPUT_GATE_H

#include "options/options.h"
#include "results/facts.h"

// Both pass without that option, and say why they do not.
bool gate_has_networks(const Options *options, const FactList *facts);
bool gate_passes(const Options *options, const FactList *facts);

#endif
