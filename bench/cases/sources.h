// The steps of cases_collect, each in a file of its own.
#ifndef CASES_SOURCES_H
#define CASES_SOURCES_H

#include "cases/cases.h"

// `includer` is NULL on the command line.
bool cases_add_suite(Cases *cases, const char *name, const Suite *includer, Error *error);
bool cases_add_list(Cases *cases, const char *path, Error *error);
bool cases_add_models(Cases *cases, Error *error); // every --model, sized by --batch and --dim

// Also gives every entry so far its tracks in the baseline.
bool cases_add_baseline(Cases *cases, Error *error);

// How the values in the cases' files sit in fp16's range.
bool cases_add_operand_facts(Cases *cases, Error *error);

// Leaves the plan with the shard's entries, which may be none, in the order that they had. The
// split follows from the entries alone: not from their order, and not from the machine.
bool shard_keep(Shard shard, Plan *plan, Error *error);

#endif
