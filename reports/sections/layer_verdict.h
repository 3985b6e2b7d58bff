// What the verdict on a network says of its single layers.
#ifndef REPORTS_SECTIONS_LAYER_VERDICT_H
#define REPORTS_SECTIONS_LAYER_VERDICT_H

#include "reports/analysis/layer_errors.h"
#include "reports/document/document.h"

// The emulation sums in fp32, so only the single layers speak for sums in fp16.
typedef struct {
    bool any_fails;
    size_t summed_in_fp16; // on their real operands, for every output
} LayerNews;

void layer_news_add(const LayerErrors *errors, LayerNews *news);

// `head` is the accuracy record, or NULL.
void add_layer_verdict(Document *document, const Record *head, const LayerErrors *errors,
                       Source source);

#endif
