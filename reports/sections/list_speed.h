// What a precision does for a whole list of cases: a network's layers, or shapes with counts.
#ifndef REPORTS_SECTIONS_LIST_SPEED_H
#define REPORTS_SECTIONS_LIST_SPEED_H

#include "reports/analysis/totals.h"
#include "reports/document/document.h"

// Continues the document's last sentence, after its subject: " take 12 ms in fp32, and ...".
void continue_with_totals(Document *document, const Totals *totals);

void add_totals_table(Document *document, const Totals *totals);

// The cases that take the time, that a half precision makes slower, or that miss the tensor cores.
void add_costly_cases(Document *document, const Totals *totals);

// The sentence and the table, where the device's cases have counts.
void add_counted_totals(Document *document, const DeviceResults *device);

#endif
