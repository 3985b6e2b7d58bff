// The errors of a network's layers on their own values, gathered from the untimed rows.
#ifndef REPORTS_ANALYSIS_LAYER_ERRORS_H
#define REPORTS_ANALYSIS_LAYER_ERRORS_H

#include "reports/analysis/devices.h"
#include "results/accuracy_facts.h"

typedef struct {
    const Case *subject;
    bool is_real; // its activations too
    // Over all devices and implementations: a failure, an overflow, or else the largest error.
    const Row *worst[PRECISION_COUNT];
} LayerError;

// The worst comes first.
typedef struct {
    LayerError *all;
    size_t count;
    const Row *worst[PRECISION_COUNT]; // of any layer; NULL where no layer has a result
    size_t counts[PRECISION_COUNT];    // the layers that have one
    size_t generated;                  // those without real activations
    size_t sampled;                    // those of which only some outputs were seen
    size_t summed_in_fp16;             // on their real operands, for every output
    bool any_is_bad;
} LayerErrors;

// It failed, overflowed, or is off by more than the tolerance.
bool layer_row_is_bad(const Row *row);

// The files of the row's sample, if that is not the sample of `head`; else NULL.
const char *layer_row_other_sample(const Row *row, const FactRecord *head);

// A layer's rows on the sample of `head` stand in for those on generated activations. Without a
// head, any sample's do. A bad row counts on any sample.
LayerErrors layer_errors_of(Arena *arena, const Analysis *analysis, const char *network,
                            const FactRecord *head, Source source);

#endif
