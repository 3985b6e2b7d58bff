// A gate's verdicts for people, and for the machines that show them.
#ifndef REPORTS_GATE_OUTPUTS_H
#define REPORTS_GATE_OUTPUTS_H

#include "reports/document/document.h"
#include "reports/document/track_wording.h"
#include "reports/document/wording.h"
#include "reports/gate/verdict.h"

#include <stdio.h>

// The caller checks the stream and the arena.
typedef void GateWriter(FILE *stream, Arena *arena, const Gate *gate);

GateWriter gate_write_table;    // every row, and the verdict last
GateWriter gate_write_markdown; // the verdict first, short enough for a job's summary
GateWriter gate_write_junit;
GateWriter gate_write_benchmark; // the new times, for github-action-benchmark

// Writes the last three into the folder.
bool gate_write_files(const char *folder, Arena *arena, const Gate *gate, Error *error);

// ---- What the outputs share ----

extern const char *const verdict_names[VERDICT_COUNT];

const char *judgement_text(Arena *arena, const Judgement *judgement); // why, or ""

// What explains many failures at once, and so is said before them.
void add_diagnosis(Document *document, const Gate *gate);

#endif
