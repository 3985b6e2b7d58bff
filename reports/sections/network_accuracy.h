// What fp16 does to a network's results. `network` is any setting of its file.
#ifndef REPORTS_SECTIONS_NETWORK_ACCURACY_H
#define REPORTS_SECTIONS_NETWORK_ACCURACY_H

#include "reports/analysis/layer_errors.h"
#include "reports/document/document.h"

// A few paragraphs, under no heading.
void add_accuracy_verdict(Document *document, const Study *study, const FactList *facts,
                          const char *network);

// The evidence, under a heading with the network's `name`.
void add_network_accuracy(Document *document, const Study *study, const FactList *facts,
                          const char *network, const char *name);

// ---- What those two share ----

const char *magnitude_text(Arena *arena, double value);     // "0.25", "2,104", "3.1e5"; "" for NaN
const char *finding_text(Arena *arena, const Record *node); // "overflows: its output reaches 3.1e5"

#endif
