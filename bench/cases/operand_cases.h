// Cases whose operands come from the user's files.
#ifndef CASES_OPERAND_CASES_H
#define CASES_OPERAND_CASES_H

#include "cases/gathering.h"

bool typed_names_files(const TypedCase *typed);

// As gather_typed. Files that several cases name in the same way are read once.
bool gather_operands(Gathering *gathering, const TypedCase *typed, const CaseSettings *under,
                     PlanEntry *entry, Error *error);

// How the values of the plan's cases sit in fp16's range.
bool operands_add_facts(Cases *cases, Error *error);

void operands_free(struct LoadedOperands *loaded);

#endif
