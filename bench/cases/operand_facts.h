// Works out the facts that results/operand_facts.h names.
#ifndef CASES_OPERAND_FACTS_H
#define CASES_OPERAND_FACTS_H

#include "input/arrays/operand_files.h"
#include "results/facts.h"

// Adds nothing where the case is there already, under another label.
bool operand_facts_add(FactList *facts, const Case *subject, const OperandFiles *loaded,
                       Error *error);

#endif
