// Runs a network in a worker, and brings back what fp16 would do to it.
#ifndef NETWORK_ACCURACY_INSPECTION_H
#define NETWORK_ACCURACY_INSPECTION_H

#include "network/accuracy/rounding.h"

typedef struct {
    bool ran; // and has real values
    bool is_opaque;
    bool makes_only_reals;
    bool keep;
    NodeFinding finding;
    double figure;       // that goes with the finding
    double largest, sum; // NaN where it has none
} NodeReport;

typedef struct {
    Change change;
    double top, rows_changed; // NaN unless it looks like class scores
} OutputInWay;

static inline OutputStatus output_output_status(const OutputInWay *output) {
    return output_status_of(output->change.error, output->change.nonfinite, output->rows_changed);
}

typedef struct {
    double elements, nonfinite, zeros, rows, top;
    bool is_whole;
    OutputInWay conversions[CONVERSION_COUNT];
} OutputReport;

typedef struct {
    Error failure; // its status is ok where the outputs were reached
    size_t drift;  // the first node whose output changes, or NO_INDEX
} ConversionReport;

// One of a layer's operands that the file does not have, in the layout of the layer's shape.
typedef struct {
    float *values; // NULL: it is not wanted
    bool is_there;
} Capture;

// It lies in memory that the worker shares, so what was found outlasts a crash.
typedef struct {
    char runtime[32];
    bool has_ranges, has_outputs;
    Error failure;         // why one of those is missing
    NodeReport *nodes;     // one for each of the network's
    OutputReport *outputs; // one for each of the graph's
    ConversionReport conversions[CONVERSION_COUNT];
    Capture (*captures)[MOST_OPERANDS]; // for each layer
    size_t bytes;
} Inspection;

// NULL only for lack of memory: a missing runtime, a crash or a hang is its `failure`.
// `timeout_s` is for each node; 0 gives the default.
Inspection *inspect_network(Inference inference, double timeout_s, Error *error);
void inspection_free(Inspection *inspection);

#endif
