// How each kind of option reads its text into its place in Options.
#ifndef OPTIONS_OPTION_VALUES_H
#define OPTIONS_OPTION_VALUES_H

#include "options/options.h"

typedef bool ValueParser(const Option *option, const char *text, Options *options, Error *error);

ValueParser value_switch, value_what, value_folder;
ValueParser value_backends, value_devices, value_implementations, value_threads, value_isa;
ValueParser value_precisions, value_inputs, value_scale, value_seed, value_cache;
ValueParser value_sources, value_workloads, value_shard, value_layout;
ValueParser value_seconds; // zero or more
ValueParser value_limit;   // seconds: more than zero, or "inf"
ValueParser value_percent;

#endif
