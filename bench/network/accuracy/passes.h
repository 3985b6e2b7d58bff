// The passes over a running network, and what they find.
#ifndef NETWORK_ACCURACY_PASSES_H
#define NETWORK_ACCURACY_PASSES_H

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
    ValueChange change;
    double top, rows_changed; // NaN unless it looks like class scores
} ConvertedOutput;

static inline OutputStatus converted_output_status(const ConvertedOutput *output) {
    return output_status_of(output->change.error, output->change.nonfinite, output->rows_changed,
                            ACCURACY_TOLERANCE);
}

typedef struct {
    double elements, nonfinite, zeros, rows, top;
    bool is_whole;
    ConvertedOutput conversions[CONVERSION_COUNT];
} OutputReport;

typedef struct {
    Error failure; // its status is ok where the outputs were reached
    size_t drift;  // the first node whose output changes, or NO_INDEX
} ConversionReport;

// One of a layer's operands that the file does not have, in the layout of the layer's shape.
typedef struct {
    float *values; // NULL: it is not wanted
    bool is_there;
} CapturedOperand;

// It lies in memory that the worker shares, so what was found outlasts a crash.
typedef struct {
    char runtime[32];
    bool has_ranges, has_outputs;
    Error failure;         // why one of those is missing
    NodeReport *nodes;     // one for each of the network's
    OutputReport *outputs; // one for each of the graph's
    ConversionReport conversions[CONVERSION_COUNT];
    CapturedOperand (*captures)[MOST_OPERANDS]; // for each layer
    size_t bytes;
} Inspection;

// A real tensor that one node makes and another reads.
typedef struct {
    size_t from, to;
    bool is_constant;
    bool overflows;
    bool is_needed; // fp16 would spoil it in a way that matters to its reader
} NodeEdge;

// Start with {0}, and free `edges`. Their readers come in the order in which they ran.
typedef struct {
    NodeEdge *edges;
    size_t count;
} NodeEdges;

// Keeps whatever makes a value that a kept node needs, and whatever reads one's overflowing output.
void keep_close(const NodeEdges *edges, NodeReport *nodes);

// Keeps a node and those up to `depth` steps before it. False where all were kept already.
bool keep_with_producers(const NodeEdges *edges, NodeReport *nodes, size_t node, size_t depth);

// Fills in the nodes' reports and the captures, and gathers the edges.
bool ranges_check(const Inference *inference, Inspection *inspection, NodeEdges *edges,
                  Error *error);

// Fills in the outputs and the conversions. Where the keep list does not restore the outputs, it
// adds the nodes that magnify rounding, if that restores them or removes most of the error.
bool emulation_run(const Inference *inference, const NodeEdges *edges, Inspection *inspection,
                   Error *error);

// Sets an entry of `found` for each tensor whose sizes the reader could not work out.
bool runtime_dims_trace(const Inference *inference, KnownDims *found, Error *error);

#endif
