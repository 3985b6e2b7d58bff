// The table of what to use, where, and at what error; and the remarks below it.
#include "reports/sections/opening/first_screen.h"

#define NO_FIGURE "-"

static const char *limit_name(const Advice *advice) {
    static const char *const names[BOUND_COUNT] = {"arithmetic", "memory", "launch cost",
                                                   "unknown"};
    return advice->bound == BOUND_LAUNCH && advice->kind == ADVICE_GUESSED ? "QR's panels"
                                                                           : names[advice->bound];
}

static void add_figure(ReportTable *table, CellTone tone, Word figure) {
    table_add_cell(table, *figure.text ? tone : TONE_QUIET, "%s",
                   *figure.text ? figure.text : NO_FIGURE);
}

static void add_speedup(ReportTable *table, Speedup speedup) {
    add_figure(table, speedup.low > 1 ? TONE_GAIN : TONE_PLAIN, word_ratio(speedup.ratio));
    table_add_cell(table, TONE_QUIET, "%s",
                   isnan(speedup.ratio) ? NO_FIGURE : speedup_interval(table->arena, speedup));
}

static void add_advice_line(ReportTable *table, const DeviceResults *device, const Advice *advice) {
    const bool gains = advice->kind == ADVICE_GAINS;
    const Precision precision = advice_precision(advice);
    const CaseResults *example = advice->example;
    table_add_line(table, limit_name(advice));
    if (advice_is_given(advice)) {
        table_add_cell(table, gains ? TONE_GAIN : TONE_PLAIN, "%s", precisions[precision].name);
    } else {
        table_add_cell(table, TONE_QUIET, "no advice");
    }
    table_add_cells(table,
                    example ? case_in_brief(table->arena, device->usual, example->subject) : "");
    add_speedup(table, gains ? case_speedup(example, precision) : speedup_of(NULL, NULL));
    add_figure(table, TONE_PLAIN,
               word_error(example && advice_is_given(advice)
                              ? case_metric(example, precision, METRIC_ERROR)
                              : NAN));
    add_figure(table, TONE_PLAIN, word_ratio(value_if(gains, advice->evidence.typical.ratio)));
}

static void add_advice_lines(ReportTable *table, const Opening *opening,
                             const DeviceResults *device) {
    Bound limits[MOST_OPENING_BARS];
    const size_t count = opening_limits(device, limits);
    (void)opening;
    table_add_heading(table, device_in_brief(table->arena, device));
    for (size_t i = 0; i < count; i++) {
        add_advice_line(table, device, &device->profile->advice[limits[i]]);
    }
    if (count == 0) {
        table_add_line(table, "any", "no advice");
    }
}

static void add_totals_line(ReportTable *table, const Opening *opening,
                            const DeviceResults *device) {
    const Totals totals = opening_totals(opening, device);
    const Precision precision = totals_best(&totals, opening->allowed);
    const TotalTime *total = &totals.of[precision];
    if (totals.cases == 0) {
        return;
    }
    table_add_line(table, device_in_brief(table->arena, device), precisions[precision].name,
                   word_seconds(totals.of[PRECISION_FP32].seconds).text,
                   word_seconds(total->seconds).text);
    add_speedup(table, total->speedup);
}

static ReportTable start_table(const Document *document, const Opening *opening) {
    static const TableColumn by_limit[] = {
        {"", "limit", COLUMN_NAME},     {"", "use", COLUMN_NAME},
        {"", "example", COLUMN_NAME},   {"", "speedup", COLUMN_NUMBER},
        {"", "interval", COLUMN_SPARE}, {"", "error", COLUMN_NUMBER},
        {"", "typical", COLUMN_NUMBER}};
    static const TableColumn by_device[] = {
        {"", "device", COLUMN_LABEL},     {"", "best", COLUMN_NAME},
        {"", "fp32 time", COLUMN_NUMBER}, {"", "time", COLUMN_NUMBER},
        {"", "speedup", COLUMN_NUMBER},   {"", "interval", COLUMN_SPARE}};
    if (opening->network) {
        ReportTable table = document_table(document, "advice", by_device, COUNT_OF(by_device));
        table.key = "The times are the totals of the network's convolutions and matrix products, "
                    "each run by itself. A whole inference most often gains less.";
        return table;
    }
    ReportTable table = document_table(document, "advice", by_limit, COUNT_OF(by_limit));
    table.key = "Arithmetic limits large products, and memory thin ones, such as a matrix times a "
                "vector. The speedup over fp32 and the relative error are the example's. The "
                "advice rests on the typical speedup of all cases with that limit.";
    return table;
}

void add_advice_table(Document *document, const Opening *opening) {
    ReportTable table = start_table(document, opening);
    for (size_t i = 0; i < opening->device_count; i++) {
        const DeviceResults *device = opening->order[i];
        if (table_has_room(&table)) {
            table.modelled = device->modelled;
            (opening->network ? add_totals_line : add_advice_lines)(&table, opening, device);
        }
    }
    document_add_table(document, &table);
}

// ---- The remarks

// Whether its line in the table leaves out something that the reader must know.
static bool needs_remark(const Advice *advice) {
    const Precision precision = advice->candidate;
    return advice->kind != ADVICE_GAINS || advice->spoiled || advice->evidence.losses > 0 ||
           has_narrow_accumulator(precision) || has_coarse_operands(precision);
}

static void add_remarks(Document *document, const DeviceResults *device) {
    Arena *arena = document->arena;
    Bound limits[MOST_OPENING_BARS];
    const size_t count = opening_limits(device, limits);
    for (size_t i = 0; i < count; i++) {
        const Advice *advice = &device->profile->advice[limits[i]];
        if (needs_remark(advice)) {
            document_add(document, BLOCK_ITEM, "%s", advice_text(arena, device, advice));
            document_lead(document, "%s, %s.", device->nickname, limit_name(advice));
        }
    }
    if (count == 0) {
        document_add(document, BLOCK_ITEM, "No advice: %s.", why_no_speedup(arena, device));
        document_lead(document, "%s.", device->nickname);
    }
    const Finding *coarse = &device->profile->findings[FINDING_COARSE_FP32];
    if (coarse->cases > 0) {
        document_add(document, BLOCK_ITEM,
                     "Doubt the baseline: fp32's error reaches %s, so it may be TF32, and the gain "
                     "over true fp32 larger.",
                     word_error(coarse->value).text);
        document_lead(document, "%s.", device->nickname);
    }
}

void add_advice_remarks(Document *document, const Opening *opening) {
    for (size_t i = 0; !opening->network && i < opening->card_count; i++) {
        document->modelled = opening->cards[i].device->modelled;
        add_remarks(document, opening->cards[i].device);
    }
    document->modelled = false;
}
