// The networks that a report's rows and facts are about.
#ifndef REPORTS_ANALYSIS_NETWORKS_H
#define REPORTS_ANALYSIS_NETWORKS_H

#include "reports/analysis/devices.h"
#include "results/facts.h"

// A file at one setting of its open dimensions.
typedef struct {
    const char *subject;     // as rows and facts spell it
    const char *name;        // for people: "net.onnx, batch=8"
    const FactRecord *facts; // NULL where no analysis.csv came with the rows
} SizedNetwork;

// The settings of one file are neighbours.
typedef struct {
    SizedNetwork *all;
    size_t count;
} NetworkList;

// Where the arena fails, there are none.
NetworkList networks_of(Arena *arena, const Analysis *analysis, const FactList *facts);

#endif
