// What a report says of a network. `file` holds the settings of one file.
#ifndef REPORTS_SECTIONS_NETWORK_H
#define REPORTS_SECTIONS_NETWORK_H

#include "reports/analysis/networks.h"
#include "reports/analysis/totals.h"
#include "reports/document/document.h"

void add_network_verdict(Document *document, const Study *study, const FactList *facts,
                         const Networks *file);
void add_switches(Document *document); // the line that turns fp16 on, in each framework

// These take one setting, and `devices` are those to show in depth.
void add_network_speed(Document *document, const Study *devices, const FactList *facts,
                       const SizedNetwork *network);
void add_network_memory(Document *document, const Study *devices, const SizedNetwork *network);

// Continues with how much the totals hold, where that is not all: a shard has only some layers.
void tell_if_partial(Document *document, const Totals *totals, const SizedNetwork *network);

// A sentence each, for the verdict.
void tell_coverage(Document *document, const SizedNetwork *network);
void tell_memory(Document *document, const SizedNetwork *network);

#endif
