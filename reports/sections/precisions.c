// A few sentences on each precision, from the same rows that the overview shows.
#include "reports/document/wording.h"
#include "reports/sections/sections.h"

#include <math.h>
#include <stdlib.h>

// One number about a case, or NaN. `best` is the precision's best row, and is ok.
typedef double Measure(const CaseResults *results, const Comparison *best);

typedef struct {
    double value;
    const CaseResults *results;
} Sample;

typedef struct {
    size_t count;
    Sample least, most;
    double median;
} Spread;

typedef struct {
    Document *document;
    const DeviceResults *device;
    Precision precision;
    Sample *samples; // room for every case
} Topic;

static double speedup(const CaseResults *results, const Comparison *best) {
    (void)results;
    return best->speedup.ratio;
}

static double clear_gain(const CaseResults *results, const Comparison *best) {
    return best->speedup.low > 1 ? speedup(results, best) : NAN;
}

static double clear_loss(const CaseResults *results, const Comparison *best) {
    return best->speedup.high < 1 ? speedup(results, best) : NAN;
}

static double speedup_across_implementations(const CaseResults *results, const Comparison *best) {
    return case_mixes_implementations(results, best->row->precision) ? best->speedup.ratio : NAN;
}

static double own_speedup(const CaseResults *results, const Comparison *best) {
    (void)results;
    return best->own_speedup.ratio;
}

static double rate(const CaseResults *results, const Comparison *best) {
    (void)results;
    return row_time_counts(best->row) ? row_gflops(best->row) : NAN;
}

static double emulation(const CaseResults *results, const Comparison *best) {
    (void)results;
    return best->row->result.arithmetic == ARITHMETIC_EMULATED ? 1 : NAN;
}

static double total_error(const CaseResults *results, const Comparison *best) {
    (void)results;
    return best->row->result.accuracy.error;
}

static double memory_share(const CaseResults *results, const Comparison *best) {
    return results->baseline
               ? best->row->result.memory_bytes / results->baseline->result.memory_bytes
               : NAN;
}

static int order_samples(const void *left, const void *right) {
    return order_of(((const Sample *)left)->value, ((const Sample *)right)->value);
}

static Spread spread_of(const Topic *topic, Measure *measure) {
    Sample *samples = topic->samples;
    size_t count = 0;
    for (size_t i = 0; i < topic->device->case_count; i++) {
        const CaseResults *results = &topic->device->cases[i];
        if (case_result(results, topic->precision)) {
            samples[count] = (Sample){measure(results, results->best[topic->precision]), results};
            count += isfinite(samples[count].value) != 0;
        }
    }
    if (count == 0) {
        return (Spread){0};
    }
    qsort(samples, count, sizeof *samples, order_samples);
    return (Spread){count, samples[0], samples[count - 1],
                    (samples[(count - 1) / 2].value + samples[count / 2].value) / 2};
}

static const char *name_of(const Topic *topic, Sample sample) {
    return case_name(topic->document->arena, topic->device, sample.results->subject);
}

static void tell_extreme(const Topic *topic, const char *which, Sample sample) {
    document_add(topic->document, BLOCK_ITEM, "%s %s on %s (%s against %s fp32).", which,
                 word_ratio(sample.value).text, name_of(topic, sample),
                 kernel_name(sample.results->best[topic->precision]->row),
                 kernel_name(sample.results->baseline));
}

static void tell_verdicts(const Topic *topic, Spread all, Spread gains, Spread losses) {
    const size_t counts[] = {gains.count, losses.count, all.count - gains.count - losses.count};
    const char *const verdicts[] = {
        "faster", "slower",
        arena_text(topic->document->arena, "within %s", doubt_of(topic->device))};
    static const char *const links[] = {"than", "than", "of"};
    const size_t total = (size_t)(counts[0] > 0) + (counts[1] > 0) + (counts[2] > 0);
    document_continue(topic->document, " was ");
    for (size_t i = 0, told = 0; i < COUNT_OF(counts); i++) {
        if (counts[i] > 0 && told++ == 0) {
            document_continue(topic->document, "%s %s fp32 in %s", verdicts[i], links[i],
                              word_count(counts[i], "case").text);
        } else if (counts[i] > 0) {
            document_continue(topic->document, "%s%s in %zu", list_separator(told - 1, total),
                              verdicts[i], counts[i]);
        }
    }
    document_continue(topic->document, "%s %s.", all.count > 1 ? "; the median speedup is" : ", at",
                      word_ratio(all.median).text);
}

static void tell_speedups(const Topic *topic, Spread all) {
    const Spread gains = spread_of(topic, clear_gain);
    const Spread losses = spread_of(topic, clear_loss);
    tell_verdicts(topic, all, gains, losses);
    if (all.count > 1 && gains.count > 0) {
        tell_extreme(topic, "The best is", gains.most);
    }
    if (all.count > 1 && losses.count > 0) {
        tell_extreme(topic, "The worst is", losses.least);
    }
    const size_t mixed = spread_of(topic, speedup_across_implementations).count;
    const Spread own = spread_of(topic, own_speedup);
    if (mixed > 0) {
        document_add(topic->document, BLOCK_ITEM,
                     "In %s the baseline is another implementation, so the ratio compares "
                     "kernels as well as precisions.",
                     word_count(mixed, "case").text);
    }
    if (mixed > 0 && own.count > 0) {
        document_continue(topic->document,
                          " Against each implementation's own fp32, the median over %s is %s.",
                          word_count(own.count, "case").text, word_ratio(own.median).text);
    }
}

// Ends the sentence that the precision's name has begun, and adds what qualifies it.
static void tell_speed(const Topic *topic) {
    Document *document = topic->document;
    const Spread speedups = spread_of(topic, speedup);
    const Spread rates = spread_of(topic, rate);
    const size_t emulated = spread_of(topic, emulation).count;
    if (speedups.count > 0) {
        tell_speedups(topic, speedups);
    } else if (rates.count > 0) {
        document_continue(document, " reached %s GFLOP/s on %s (%s).%s",
                          word_figure(rates.most.value).text, name_of(topic, rates.most),
                          kernel_name(rates.most.results->best[topic->precision]->row),
                          topic->precision == PRECISION_FP32
                              ? ""
                              : " There is no speedup, for want of a correct fp32 time.");
    } else if (emulated > 0) {
        document_continue(document, " was emulated in software. Its error is real, but its time "
                                    "says nothing of hardware, so it has no speedup.");
    } else {
        document_continue(document, " has no timed result.");
    }
    if (emulated > 0 && rates.count > 0) {
        document_add(document, BLOCK_ITEM, "In %s it was emulated, and has no speedup.",
                     word_count(emulated, "other case").text);
    }
}

static void tell_costs(const Topic *topic) {
    const Spread errors = spread_of(topic, total_error);
    const Spread memory = spread_of(topic, memory_share);
    if (errors.count == 1) {
        document_add(topic->document, BLOCK_ITEM, "The error is %s.",
                     word_error(errors.median).text);
    } else if (errors.count > 1) {
        document_add(topic->document, BLOCK_ITEM,
                     "The median error is %s, and the largest %s, on %s.",
                     word_error(errors.median).text, word_error(errors.most.value).text,
                     name_of(topic, errors.most));
    }
    if (topic->precision != PRECISION_FP32 && memory.count > 0) {
        document_add(topic->document, BLOCK_ITEM,
                     "Operands take half the memory; with workspace, %s %.0f%% of the "
                     "baseline's.",
                     memory.count > 1 ? "the median peak is" : "the peak is", 100 * memory.median);
    }
}

static void tell_missing(const Topic *topic) {
    size_t counts[STATUS_COUNT] = {0};
    size_t total = 0;
    for (size_t i = 0; i < topic->device->case_count; i++) {
        const Comparison *best = topic->device->cases[i].best[topic->precision];
        if (best && best->row->result.outcome.status != STATUS_OK) {
            total += counts[best->row->result.outcome.status]++ == 0;
        }
    }
    if (total == 0) {
        return;
    }
    document_add(topic->document, BLOCK_ITEM, "It has no result in ");
    size_t told = 0;
    for (Status status = 0; status < STATUS_COUNT; status++) {
        if (counts[status] > 0) {
            document_continue(topic->document, "%s%s (%s)", list_separator(told++, total),
                              word_count(counts[status], "case").text, status_names[status]);
        }
    }
    document_continue(topic->document, ".");
}

static void add_topic(const Topic *topic) {
    Document *document = topic->document;
    const Precision precision = topic->precision;
    if (!topic->device->has[precision]) {
        return;
    }
    document_add(document, BLOCK_PARAGRAPH, "(%s)",
                 precision == PRECISION_FP32 ? "the baseline" : precisions[precision].meaning);
    document_lead(document, "%s", precisions[precision].name);
    tell_speed(topic);
    tell_costs(topic);
    tell_missing(topic);
}

void add_precisions(Document *document, const DeviceResults *device) {
    Sample *samples = arena_take(document->arena, device->case_count, sizeof *samples);
    document_add(document, BLOCK_APPENDIX, "Each precision");
    for (size_t i = 1; samples && i <= PRECISION_COUNT; i++) {
        // fp32 comes last, since the question is about the others.
        add_topic(&(Topic){document, device, (Precision)(i % PRECISION_COUNT), samples});
    }
    add_lacking_precisions(document, device, BLOCK_PARAGRAPH);
}
