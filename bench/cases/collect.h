// Turns the options' suites, shapes, lists, networks and baseline into the cases of this shard.
#ifndef CASES_COLLECT_H
#define CASES_COLLECT_H

#include "cases/cases.h"

// Free them after a failure too.
bool cases_collect(const Options *options, Cases *cases, Error *error);

#endif
