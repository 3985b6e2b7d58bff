#include "reports/sections/list_speed.h"

#include "reports/document/wording.h"
#include "reports/sections/sections.h"

#include <math.h>
#include <stdlib.h>

#define WORTH_THE_ERROR 1.1

enum {
    MOST_LISTED = 10,
    TENSOR_CHANNELS = 8
};

static const char *noun_of(const Totals *totals) {
    return *totals->network ? "shape" : "case";
}

void continue_with_totals(Document *document, const Totals *totals) {
    const bool modelled = totals->device->modelled;
    const Precision precision = totals_fastest(totals, FORMAT_FP32);
    const Total *best = &totals->of[precision];
    document_continue(document, " %s %s in fp32", modelled ? "should take" : "take",
                      word_seconds(totals->of[PRECISION_FP32].timing.median_s).text);
    if (precision == PRECISION_FP32) {
        document_continue(document,
                          "; no half precision that sums in fp32 has a time and a usable result.");
    } else {
        const Speedup speedup = best->speedup;
        const char *interval = interval_text(document->arena, speedup.low, speedup.high);
        document_continue(document, " and %s in %s: %s (%s)%s.",
                          word_seconds(best->timing.median_s).text, precisions[precision].name,
                          word_ratio(speedup.ratio).text,
                          isnan(speedup.low) ? "no interval" : interval,
                          speedup_gains(speedup, modelled)   ? ""
                          : speedup_loses(speedup, modelled) ? ", a loss"
                                                             : ", no clear gain");
        if (best->cases < totals->cases) {
            document_continue(
                document, " That counts %s at fp32's time, for want of a time or a usable result.",
                word_count(totals->cases - best->cases, noun_of(totals)).text);
        }
    }
    const Precision narrow = totals_fastest(totals, FORMAT_FP16);
    const double ratio = totals->of[narrow].speedup.ratio;
    if (ratio >= WORTH_THE_ERROR * fmax(best->speedup.ratio, 1)) {
        document_continue(document, " %s gives %s, but sums in fp16, with more error.",
                          precisions[narrow].name, word_ratio(ratio).text);
    }
    if (totals->left_out > 0) {
        document_continue(document, " The totals leave out %s with no fp32 time.",
                          word_count(totals->left_out, noun_of(totals)).text);
    }
}

static void add_total_line(Table *table, const Totals *totals, const char *name,
                           const Total *total) {
    const Speedup speedup = total->speedup;
    const bool is_baseline = total == &totals->of[PRECISION_FP32];
    if (isnan(speedup.ratio) && !is_baseline) {
        return;
    }
    table_add_line(table);
    table_add_cell(table, TONE_PLAIN, "%s", name);
    table_add_cell(table, TONE_PLAIN, "%s", word_seconds(total->timing.median_s).text);
    table_add_cell(table, speedup.low > 1 ? TONE_GAIN : TONE_QUIET, "%s",
                   is_baseline ? "baseline" : word_ratio(speedup.ratio).text);
    table_add_cell(table, TONE_PLAIN, "%s",
                   is_baseline ? "" : interval_text(table->arena, speedup.low, speedup.high));
    table_add_cell(table, TONE_PLAIN, "%zu of %zu", is_baseline ? totals->cases : total->cases,
                   totals->cases);
}

void add_totals_table(Document *document, const Totals *totals) {
    const Column columns[] = {
        {"", "precision", COLUMN_NAME},
        {"", "total time", COLUMN_NUMBER},
        {"", "speedup", COLUMN_NUMBER},
        {"", "interval", COLUMN_NUMBER},
        {"", arena_text(document->arena, "%ss in it", noun_of(totals)), COLUMN_NUMBER}};
    Table table = document_table(document, "totals", columns, COUNT_OF(columns));
    table.modelled = totals->device->modelled;
    table.key = arena_text(
        document->arena,
        "A total is each time by its count, in the fastest implementation; what has no time or no "
        "usable result in a precision stays in fp32.%s",
        totals->mix.cases > 0 ? " The mix uses half storage, with sums in fp32, only where it "
                                "gains, and charges nothing for converting."
                              : "");
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        add_total_line(&table, totals, precisions[precision].name, &totals->of[precision]);
    }
    add_total_line(&table, totals, "mix", &totals->mix);
    document_add_table(document, &table);
}

static double fp32_seconds(const CaseResults *results) {
    return (double)results->subject->count * results->baseline->result.timing.median_s;
}

static int costliest_first(const void *left, const void *right) {
    const CaseResults *a = *(const CaseResults *const *)left;
    const CaseResults *b = *(const CaseResults *const *)right;
    const int by_time = order_of(fp32_seconds(b), fp32_seconds(a));
    return by_time != 0 ? by_time : order_in_run(a->earliest, b->earliest);
}

// What a table says of a case, or NULL where the case does not belong in it.
typedef const char *Remark(const Totals *totals, const CaseResults *results);

static const char *takes_time(const Totals *totals, const CaseResults *results) {
    (void)totals;
    return bound_names[results->bound];
}

static const char *is_slower(const Totals *totals, const CaseResults *results) {
    return speedup_loses(case_speedup(results, totals_fastest(totals, FORMAT_FP32)),
                         totals->device->modelled)
               ? bound_names[results->bound]
               : NULL;
}

static const char *misses_tensor_cores(const Totals *totals, const CaseResults *results) {
    const Shape *shape = &results->subject->problem.shape;
    const Comparison *tensor = results->best[PRECISION_TENSOR_ACC32];
    if (!totals->device->has[PRECISION_TENSOR_ACC32] || !tensor) {
        return NULL;
    }
    if (tensor->row->result.outcome.status == STATUS_UNSUPPORTED) {
        return tensor->row->result.outcome.message;
    }
    if (shape->workload == WORKLOAD_CONV && shape->conv.groups > 1 &&
        (shape->conv.c / shape->conv.groups % TENSOR_CHANNELS != 0 ||
         shape->conv.k / shape->conv.groups % TENSOR_CHANNELS != 0)) {
        return "a group's channels are no multiple of 8";
    }
    if (shape->workload == WORKLOAD_GEMM && (shape->gemm.m == 1 || shape->gemm.n == 1)) {
        return "a vector fills no tile";
    }
    return case_is_odd(results) ? "a size is no multiple of 8" : NULL;
}

typedef struct {
    const char *name; // of the table
    const char *title, *remark_title;
    Remark *remark;
} Listing;

static void add_case_line(Table *table, const Totals *totals, const CaseResults *results,
                          const char *remark) {
    const Precision precision = totals_fastest(totals, FORMAT_FP32);
    table_add_line(table);
    table_add_cell(table, TONE_PLAIN, "%s", results->subject->label);
    table_add_cell(table, TONE_PLAIN, "%s",
                   case_in_brief(table->arena, totals->device, results->subject));
    table_add_cell(table, TONE_PLAIN, "%.0f", (double)results->subject->count);
    table_add_cell(table, TONE_PLAIN, "%s", word_seconds(fp32_seconds(results)).text);
    table_add_cell(table, TONE_PLAIN, "%.1f%%",
                   100 * fp32_seconds(results) / totals->of[PRECISION_FP32].timing.median_s);
    if (precision != PRECISION_FP32 && results->best[precision]) {
        add_speedup_cell(table, results, results->best[precision]);
    } else {
        table_add_cell(table, TONE_QUIET, "%s", "");
    }
    table_add_cell(table, TONE_PLAIN, "%s", remark);
}

static void add_listing(Document *document, const Totals *totals, const CaseResults **sorted,
                        const Listing *listing) {
    const Precision precision = totals_fastest(totals, FORMAT_FP32);
    const Column columns[] = {
        {"", *totals->network ? "first layer" : "case", COLUMN_LABEL},
        {"", "shape", COLUMN_NAME},
        {"", "count", COLUMN_NUMBER},
        {"fp32", "time", COLUMN_NUMBER},
        {"fp32", "share", COLUMN_NUMBER},
        {precision == PRECISION_FP32 ? "" : precisions[precision].name, "speedup", COLUMN_NUMBER},
        {"", listing->remark_title, COLUMN_PROSE}};
    Table table = document_table(document, listing->name, columns, COUNT_OF(columns));
    table.modelled = totals->device->modelled;
    size_t found = 0;
    double seconds = 0;
    for (size_t i = 0; i < totals->cases; i++) {
        const char *remark = listing->remark(totals, sorted[i]);
        seconds += remark ? fp32_seconds(sorted[i]) : 0;
        if (remark && found++ < MOST_LISTED) {
            add_case_line(&table, totals, sorted[i], remark);
        }
    }
    if (found == 0) {
        return;
    }
    document_add(document, BLOCK_PARAGRAPH, "%s", word_count(found, noun_of(totals)).text);
    document_lead(document, "%s:", listing->title);
    if (found < totals->cases) {
        document_continue(document, " of %zu, with %.3g%% of the fp32 time", totals->cases,
                          100 * seconds / totals->of[PRECISION_FP32].timing.median_s);
    }
    document_continue(document, "%s.",
                      found > MOST_LISTED
                          ? arena_text(document->arena, "; these %d cost most", MOST_LISTED)
                          : "");
    document_add_table(document, &table);
}

void add_costly_cases(Document *document, const Totals *totals) {
    const DeviceResults *device = totals->device;
    const Listing listings[] = {
        {"costliest", "Where the time goes", "limit", takes_time},
        {"slower",
         arena_text(document->arena, "Slower in %s",
                    precisions[totals_fastest(totals, FORMAT_FP32)].name),
         "limit", is_slower},
        {"unfit", "Missing the tensor cores, or filling them badly", "why", misses_tensor_cores}};
    const CaseResults **sorted = arena_take(document->arena, totals->cases, sizeof(CaseResults *));
    if (!sorted) {
        return;
    }
    for (size_t i = 0, count = 0; i < device->case_count; i++) {
        if (totals_include(totals, &device->cases[i])) {
            sorted[count++] = &device->cases[i];
        }
    }
    qsort(sorted, totals->cases, sizeof(CaseResults *), costliest_first);
    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        add_listing(document, totals, sorted, &listings[i]);
    }
}

void add_counted_totals(Document *document, const DeviceResults *device) {
    const Totals totals = totals_of(device, "");
    if (device_has_counts(device) && totals.cases > 0) {
        document_add(document, BLOCK_PARAGRAPH, "The %.0f calls of %s", totals.calls,
                     word_count(totals.cases, "case").text);
        document_lead(document, "The whole list.");
        continue_with_totals(document, &totals);
        add_totals_table(document, &totals);
    }
}
