// The parts of a report. Each adds its blocks to a document, or none where it has nothing to say.
#ifndef REPORTS_SECTIONS_SECTIONS_H
#define REPORTS_SECTIONS_SECTIONS_H

#include "reports/analysis/comparison.h"
#include "reports/document/document.h"

#define MARK_NOISE "~"
#define MARK_NO_INTERVAL "?"

void add_answer(Document *document, const DeviceResults *device, bool with_advice);
void add_advice(Document *document, const DeviceResults *device); // the answer's first paragraph
const char *useless_results(Arena *arena, const DeviceResults *device); // a list, or ""
const char *answer_in_a_line(Arena *arena, const DeviceResults *device);
void add_gaps(Document *document, const DeviceResults *devices, size_t count);
void add_summary_table(Document *document, const Study *study);

void add_findings(Document *document, const DeviceResults *device);
void add_causes(Document *document, const DeviceResults *device);     // each speedup's factors
void add_precisions(Document *document, const DeviceResults *device); // a few sentences on each
void add_details(Document *document, const DeviceResults *device);    // a line for each result

// A line for each case. The heading may be NULL.
void add_overview(Document *document, const DeviceResults *device, const char *heading);

// A line for the precisions that the device lacks altogether.
void add_lacking_precisions(Document *document, const DeviceResults *device, BlockKind kind);

// The other rows without a result, gathered by reason.
void add_reasons_in_brief(Document *document, const DeviceResults *device);
void add_reasons_in_full(Document *document, const DeviceResults *device);

// The precisions, the method, the machines and the command.
void add_background(Document *document, const Study *study);

const char *speedup_mark(Speedup speedup); // "" where it is clear, or absent

// Adds the cell that holds a row's speedup, or the word for why it has none.
void add_speedup_cell(Table *table, const CaseResults *results, const Comparison *comparison);

#endif
