#include "reports/sections/layer_verdict.h"

#include "reports/wording.h"

#include <math.h>

static bool is_bad(const Row *row) {
    return row->result.outcome.status != STATUS_OK ||
           row->result.accuracy.error > ACCURACY_TOLERANCE;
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
                                       : pool_text(document->pool,
                                                   "their own weights, %zu of them with "
                                                             "generated activations",
                                                   errors->count - real));
    document_lead(document, "Single layers.");
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const Row *row =
            errors->worst[precision] ? errors->worst[precision]->worst[precision] : NULL;
        if (!row || (precision == PRECISION_FP32 && !is_bad(row))) {
            continue;
        }
        const Status status = row->result.outcome.status;
        document_continue(document, "%s %s in %s", told++ ? "," : " Their worst error:",
                          status == STATUS_OK ? word_error(row->result.accuracy.error).text
                                              : status_names[status],
                          precisions[precision].name);
        if (is_bad(row)) {
            document_continue(document, " (%s)", row->subject.label);
        }
    }
    document_continue(document, "%s", told ? "." : "");
    document->modelled = false;
}

void layer_news_add(const LayerErrors *errors, LayerNews *news) {
    size_t summed = 0;
    for (const LayerError *layer = errors->all; layer < errors->all + errors->count; layer++) {
        bool has_fp16_sums = false;
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            const Row *row = layer->worst[precision];
            news->any_fails |= row && is_bad(row);
            has_fp16_sums |= row && precisions[precision].sums == FORMAT_FP16;
        }
        summed += layer->is_real && has_fp16_sums;
    }
    news->summed_in_fp16 = max_size(news->summed_in_fp16, summed);
}
