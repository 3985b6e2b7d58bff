// What explains many failures at once, and so is said before them.
#ifndef REPORTS_GATE_DIAGNOSIS_H
#define REPORTS_GATE_DIAGNOSIS_H

#include "reports/document/document.h"
#include "reports/gate/verdict.h"

void add_diagnosis(Document *document, const Gate *gate);

#endif
