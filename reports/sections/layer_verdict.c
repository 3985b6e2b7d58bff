#include "reports/sections/layer_verdict.h"

#include "reports/document/wording.h"

#include <math.h>

// A run looks for Inf in every output, but a prediction emulates only some of a large layer's.
// One that found an overflow has seen enough.
static bool saw_every_output(const Row *row) {
    return row->source != SOURCE_MODELLED || row->result.outcome.status == STATUS_OVERFLOW ||
           row->result.accuracy.checked >=
               (double)shape_operands(&row->subject.problem.shape).outputs[0];
}

static size_t count_in(const LayerErrors *errors, Precision precision) {
    size_t count = 0;
    for (size_t i = 0; i < errors->count; i++) {
        count += errors->all[i].worst[precision] != NULL;
    }
    return count;
}

static size_t count_sampled(const LayerErrors *errors) {
    size_t count = 0;
    for (const LayerError *layer = errors->all; layer < errors->all + errors->count; layer++) {
        bool is_sampled = false;
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            is_sampled |= layer->worst[precision] && !saw_every_output(layer->worst[precision]);
        }
        count += is_sampled;
    }
    return count;
}

static void continue_with_culprit(Document *document, const Row *row, const Record *head) {
    const char *sample = layer_row_other_sample(row, head);
    document_continue(document, " (%s%s%s)", row->subject.label, sample ? ", on " : "",
                      sample ? operands_in_brief(sample).text : "");
}

void add_layer_verdict(Document *document, const Record *head, const LayerErrors *errors,
                       Source source) {
    size_t real = 0;
    size_t told = 0;
    for (size_t i = 0; i < errors->count; i++) {
        real += errors->all[i].is_real;
    }
    const double layers = fmax(record_number(head, ACCURACY_LAYERS), (double)errors->count);
    document->modelled = source == SOURCE_MODELLED;
    document_add(document, BLOCK_PARAGRAPH, "Of %.0f, %zu ran on %s.", layers, errors->count,
                 real == errors->count ? "their real operands"
                 : real == 0           ? "their own weights and generated activations"
                                       : arena_text(document->arena,
                                                    "their own weights, %zu of them with "
                                                              "generated activations",
                                                    errors->count - real));
    document_lead(document, "Single layers.");
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const Row *row =
            errors->worst[precision] ? errors->worst[precision]->worst[precision] : NULL;
        if (!row || (precision == PRECISION_FP32 && !layer_row_is_bad(row))) {
            continue;
        }
        const Status status = row->result.outcome.status;
        document_continue(document, "%s %s in %s", told++ ? "," : " Their worst error:",
                          status == STATUS_OK ? word_error(row->result.accuracy.error).text
                                              : status_names[status],
                          precisions[precision].name);
        if (layer_row_is_bad(row)) {
            continue_with_culprit(document, row, head);
        } else if (count_in(errors, precision) < errors->count) {
            document_continue(document, " (which ran only %zu)", count_in(errors, precision));
        }
    }
    document_continue(document, "%s", told ? "." : "");
    if (count_sampled(errors) > 0) {
        document_continue(document,
                          " Of %s, only some outputs were emulated, which can miss an overflow; "
                          "a measured run checks them all.",
                          word_count(count_sampled(errors), "layer").text);
    }
    document->modelled = false;
}

void layer_news_add(const LayerErrors *errors, LayerNews *news) {
    size_t summed = 0;
    for (const LayerError *layer = errors->all; layer < errors->all + errors->count; layer++) {
        bool has_fp16_sums = false;
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            const Row *row = layer->worst[precision];
            news->any_fails |= row && layer_row_is_bad(row);
            has_fp16_sums |=
                row && precisions[precision].accumulator == FORMAT_FP16 && saw_every_output(row);
        }
        summed += layer->is_real && has_fp16_sums;
    }
    news->summed_in_fp16 = max_size(news->summed_in_fp16, summed);
}
