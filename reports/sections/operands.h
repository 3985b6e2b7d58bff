// How the values in users' own files sit in fp16's range, and what would mend a misfit.
#ifndef REPORTS_SECTIONS_OPERANDS_H
#define REPORTS_SECTIONS_OPERANDS_H

#include "reports/analysis/comparison.h"
#include "reports/document/document.h"
#include "results/facts.h"

// A sentence for each case that does not fit.
void add_operand_advice(Document *document, const Study *study, const FactList *facts);

// The whole section.
void add_operands(Document *document, const Study *study, const FactList *facts);

#endif
