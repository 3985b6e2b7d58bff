// A few sentences on each precision, from the same rows that the overview shows.
#include "reports/sections/sections.h"

static void add_extreme(Document *document, const DeviceResults *device, Precision precision,
                        const char *which, const CaseResults *results) {
    document_add(document, BLOCK_ITEM, "The %s is %s on %s (%s against %s fp32).", which,
                 word_ratio(case_speedup(results, precision).ratio).text,
                 case_name(document->arena, device->usual, results->subject),
                 kernel_name(results->best[precision]), kernel_name(results->baseline));
}

static void continue_with_speedups(Document *document, const DeviceResults *device,
                                   Precision precision) {
    Arena *arena = document->arena;
    const MetricSpread *metrics = device->profile->of[precision].metrics;
    const MetricSpread *all = &metrics[METRIC_SPEEDUP];
    const MetricSpread *gains = &metrics[METRIC_CLEAR_GAIN];
    const MetricSpread *losses = &metrics[METRIC_CLEAR_LOSS];
    const struct {
        size_t count;
        const char *verdict, *link;
    } kinds[] = {{gains->count, "faster", "than"},
                 {losses->count, "slower", "than"},
                 {all->count - gains->count - losses->count,
                  arena_text(arena, "within %s", uncertainty_name(device)), "of"}};
    PhraseList list = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].count > 0 && !list.last) {
            phrases_add(arena, &list, "%s %s fp32 in %s", kinds[i].verdict, kinds[i].link,
                        word_count(kinds[i].count, "case").text);
        } else if (kinds[i].count > 0) {
            phrases_add(arena, &list, "%s in %zu", kinds[i].verdict, kinds[i].count);
        }
    }
    document_continue(document,
                      all->count > 1 ? " was %s; the median speedup is %s." : " was %s, at %s.",
                      phrases_text(arena, list), word_ratio(all->median).text);
    if (all->count > 1 && gains->count > 0) {
        add_extreme(document, device, precision, "best", gains->most_case);
    }
    if (all->count > 1 && losses->count > 0) {
        add_extreme(document, device, precision, "worst", losses->least_case);
    }
    const size_t mixed = metrics[METRIC_MIXED_SPEEDUP].count;
    const MetricSpread *own = &metrics[METRIC_OWN_SPEEDUP];
    if (mixed > 0) {
        document_add(document, BLOCK_ITEM,
                     "In %s the baseline is another implementation, so the ratio compares kernels "
                     "as well as precisions.",
                     word_count(mixed, "case").text);
    }
    if (mixed > 0 && own->count > 0) {
        document_continue(document,
                          " Against each implementation's own fp32, the median over %s is %s.",
                          word_count(own->count, "case").text, word_ratio(own->median).text);
    }
}

// Ends the sentence that the precision's name has begun, and adds what qualifies it.
static void continue_with_speed(Document *document, const DeviceResults *device,
                                Precision precision) {
    const MetricSpread *metrics = device->profile->of[precision].metrics;
    const MetricSpread *rates = &metrics[METRIC_GFLOPS];
    const size_t emulated = metrics[METRIC_EMULATED].count;
    if (metrics[METRIC_SPEEDUP].count > 0) {
        continue_with_speedups(document, device, precision);
    } else if (rates->count > 0) {
        document_continue(
            document, " reached %s GFLOP/s on %s (%s).%s", word_figure(rates->most).text,
            case_name(document->arena, device->usual, rates->most_case->subject),
            kernel_name(rates->most_case->best[precision]),
            precision == PRECISION_FP32 ? ""
                                        : " There is no speedup, for want of a correct fp32 time.");
    } else if (emulated > 0) {
        document_continue(document, " was emulated in software. Its error is real, but its time "
                                    "says nothing of hardware, so it has no speedup.");
    } else {
        document_continue(document, " has no timed result.");
    }
    if (emulated > 0 && rates->count > 0) {
        document_add(document, BLOCK_ITEM, "In %s it was emulated, and has no speedup.",
                     word_count(emulated, "other case").text);
    }
}

static void add_costs(Document *document, const DeviceResults *device,
                      const PrecisionProfile *own) {
    Arena *arena = document->arena;
    const MetricSpread *errors = &own->metrics[METRIC_ERROR];
    const MetricSpread *memory = &own->metrics[METRIC_MEMORY_SHARE];
    if (errors->count == 1) {
        document_add(document, BLOCK_ITEM, "The error is %s.", word_error(errors->median).text);
    } else if (errors->count > 1) {
        document_add(document, BLOCK_ITEM, "The median error is %s, and the largest %s, on %s.",
                     word_error(errors->median).text, word_error(errors->most).text,
                     case_name(arena, device->usual, errors->most_case->subject));
    }
    if (memory->count > 0) {
        document_add(
            document, BLOCK_ITEM,
            "Operands take %s the memory; with workspace, the %s is %.0f%% of the baseline's.",
            share_text(arena, own->metrics[METRIC_OPERAND_SHARE].median),
            memory->count > 1 ? "median peak" : "peak", 100 * memory->median);
    }
    PhraseList missing = {0};
    for (Status status = STATUS_OK + 1; status < STATUS_COUNT; status++) {
        if (own->statuses[status] > 0) {
            phrases_add(arena, &missing, "%s (%s)", word_count(own->statuses[status], "case").text,
                        status_names[status]);
        }
    }
    if (missing.last) {
        document_add(document, BLOCK_ITEM, "It has no result in %s.", phrases_text(arena, missing));
    }
}

void add_precisions(Document *document, const DeviceResults *device) {
    document_add(document, BLOCK_APPENDIX, "Each precision");
    for (size_t i = 1; i <= PRECISION_COUNT; i++) {
        // fp32 comes last, since the question is about the others.
        const Precision precision = (Precision)(i % PRECISION_COUNT);
        if (precision_in(device->supported, precision)) {
            document_add(document, BLOCK_PARAGRAPH, "(%s)",
                         precision == PRECISION_FP32 ? "the baseline"
                                                     : precisions[precision].meaning);
            document_lead(document, "%s", precisions[precision].name);
            continue_with_speed(document, device, precision);
            add_costs(document, device, &device->profile->of[precision]);
        }
    }
    add_lacking_precisions(document, device, BLOCK_PARAGRAPH);
}
