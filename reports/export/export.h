// The files that a report leaves for programs and for pasting.
#ifndef REPORTS_EXPORT_EXPORT_H
#define REPORTS_EXPORT_EXPORT_H

#include "reports/analysis/opening.h"

#include <stdio.h>

typedef struct {
    Arena *arena;
    const Analysis *analysis;
    const FactList *facts;
    const NetworkList *networks;
    const Opening *opening;
    const char *notice; // may be empty
} ExportSource;

// False where memory ran out. The caller checks the stream.
typedef bool ExportWriter(FILE *stream, const ExportSource *source);

ExportWriter export_speedups, export_summary, export_issue;

#endif
