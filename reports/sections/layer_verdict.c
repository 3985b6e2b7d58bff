// What the verdict on a network says of its single layers.
#include "reports/sections/network.h"

// "3.1e-4 in fp16", with the layer where that is bad.
static const char *worst_error(Arena *arena, const FactRecord *head, const LayerErrors *errors,
                               const Row *row) {
    const Status status = row->result.outcome.status;
    const char *text = arena_text(arena, "%s in %s",
                                  status == STATUS_OK ? word_error(row->result.accuracy.error).text
                                                      : status_names[status],
                                  precisions[row->precision].name);
    if (layer_row_is_bad(row)) {
        const char *sample = layer_row_other_sample(row, head);
        return sample ? arena_text(arena, "%s (%s, on %s)", text, row->subject.label,
                                   operands_in_brief(sample).text)
                      : arena_text(arena, "%s (%s)", text, row->subject.label);
    }
    const size_t ran = errors->counts[row->precision];
    return ran < errors->count ? arena_text(arena, "%s (which ran only %zu)", text, ran) : text;
}

void add_layer_verdict(Document *document, const FactRecord *head, const LayerErrors *errors,
                       Source source) {
    Arena *arena = document->arena;
    const double layers = fmax(record_number(head, ACCURACY_LAYERS), (double)errors->count);
    const char *operands = "their real operands";
    if (errors->generated == errors->count) {
        operands = "their own weights and generated activations";
    } else if (errors->generated > 0) {
        operands = arena_text(arena, "their own weights, %zu of them with generated activations",
                              errors->generated);
    }
    const char *worst = "";
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const Row *row = errors->worst[precision];
        if (row && (precision != PRECISION_FP32 || layer_row_is_bad(row))) {
            worst = join_texts(arena, worst, ", ", worst_error(arena, head, errors, row));
        }
    }
    document->modelled = source == SOURCE_MODELLED;
    document_add(document, BLOCK_PARAGRAPH,
                 *worst ? "Of %.0f, %zu ran on %s. Their worst error: %s."
                        : "Of %.0f, %zu ran on %s.",
                 layers, errors->count, operands, worst);
    document_lead(document, "Single layers.");
    if (errors->sampled > 0) {
        document_continue(document,
                          " Of %s, only some outputs were emulated, which can miss an overflow; "
                          "a measured run checks them all.",
                          word_count(errors->sampled, "layer").text);
    }
    document->modelled = false;
}
