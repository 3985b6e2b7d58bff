#include "selftest/card_tables.h"

#include "reports/analysis/case_results.h"
#include "reports/document/wording.h"

#include <math.h>

typedef bool RowTest(const Row *row);

// A library's generic code would flatter our kernels, and the model is not of it.
static bool is_measured(const Row *row) {
    return row->source == SOURCE_MEASURED && row_time_counts(row) && !row_is_fallback(row);
}

static bool is_ours(const Row *row) {
    return is_measured(row) && strcmp(row->impl, "builtin") == 0;
}

static bool is_library(const Row *row) {
    return is_measured(row) && !is_ours(row);
}

static bool is_modelled(const Row *row) {
    return row->source == SOURCE_MODELLED && row_time_counts(row);
}

// Of the rows of that case and precision which pass the test; NULL where there is none.
static const Row *fastest_like(const RowList *rows, const Row *like, RowTest *passes) {
    const Row *fastest = NULL;
    for (const Row *row = rows->rows; row < rows->rows + rows->count; row++) {
        if (passes(row) && row->precision == like->precision && row->cache == like->cache &&
            problem_compare(&row->subject.problem, &like->subject.problem) == 0 &&
            (!fastest || row->result.timing.median_s < fastest->result.timing.median_s)) {
            fastest = row;
        }
    }
    return fastest;
}

static void add_peak(ReportTable *table, const char *name, double measured, double promised) {
    if (measured > 0) {
        table_add_line(table, name, word_figure(measured).text,
                       word_figure(promised > 0 ? promised : NAN).text,
                       word_ratio(promised > 0 ? measured / promised : NAN).text);
    }
}

static void add_peaks(Document *document, const RowList *rows, const GpuSpec *datasheet) {
    static const TableColumn columns[] = {{"", "peak", COLUMN_NAME},
                                          {"", "measured", COLUMN_NUMBER},
                                          {"", "datasheet", COLUMN_NUMBER},
                                          {"", "ratio", COLUMN_NUMBER}};
    double gflops[PRECISION_COUNT] = {0};
    double gbps = 0;
    for (const Row *row = rows->rows; row < rows->rows + rows->count; row++) {
        if (row->source == SOURCE_MEASURED && row->result.arithmetic != ARITHMETIC_EMULATED) {
            gflops[row->precision] = fmax(gflops[row->precision], row->peak_gflops);
            gbps = fmax(gbps, row->peak_gbps);
        }
    }
    ReportTable table = document_table(document, "peaks", columns, COUNT_OF(columns));
    for (Precision each = 0; each < PRECISION_COUNT; each++) {
        add_peak(&table, arena_text(document->arena, "%s, GFLOP/s", precisions[each].name),
                 gflops[each], datasheet ? gpu_peak_gflops(datasheet, each) : NAN);
    }
    add_peak(&table, "memory, GB/s", gbps, datasheet ? datasheet->memory_gbps : NAN);
    document_add(document, BLOCK_SUBHEADING, "Peaks against the datasheet");
    document_add_table(document, &table);
    if (table.lines == 0) {
        document_add(document, BLOCK_PARAGRAPH, "No peak was measured.");
    } else if (!datasheet) {
        document_add(document, BLOCK_PARAGRAPH, "fp16bench has no datasheet of this card.");
    }
}

// The time of the fastest row of one kind over that of each row of another, for the same case.
typedef struct {
    const char *heading, *absence;
    RowTest *numerator, *denominator;
} TimeRatios;

static void add_ratio_line(ReportTable *table, const RowList *rows, const TimeRatios *ratios,
                           Workload workload, Precision precision) {
    size_t count = 0;
    double log_sum = 0;
    double least = INFINITY;
    double most = 0;
    const Row *largest = NULL;
    double on_largest = NAN;
    for (const Row *row = rows->rows; row < rows->rows + rows->count; row++) {
        const Shape *shape = &row->subject.problem.shape;
        const bool belongs =
            shape->workload == workload && row->precision == precision && ratios->denominator(row);
        const Row *other = belongs ? fastest_like(rows, row, ratios->numerator) : NULL;
        if (!other) {
            continue;
        }
        const double ratio = other->result.timing.median_s / row->result.timing.median_s;
        count++;
        log_sum += log(ratio);
        least = fmin(least, ratio);
        most = fmax(most, ratio);
        if (!largest || shape_flops(shape) > shape_flops(&largest->subject.problem.shape)) {
            largest = row;
            on_largest = ratio;
        }
    }
    if (count > 0) {
        table_add_line(table, workloads[workload]->name, precisions[precision].name,
                       arena_text(table->arena, "%zu", count),
                       word_ratio(exp(log_sum / (double)count)).text, word_ratio(least).text,
                       word_ratio(most).text, word_ratio(on_largest).text);
    }
}

static void add_ratios(Document *document, const RowList *rows, const TimeRatios *ratios) {
    static const TableColumn columns[] = {
        {"", "workload", COLUMN_NAME},        {"", "precision", COLUMN_NAME},
        {"", "cases", COLUMN_NUMBER},         {"", "geometric mean", COLUMN_NUMBER},
        {"", "least", COLUMN_NUMBER},         {"", "most", COLUMN_NUMBER},
        {"", "on the largest", COLUMN_NUMBER}};
    ReportTable table = document_table(document, "ratios", columns, COUNT_OF(columns));
    for (Workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
        for (Precision each = 0; each < PRECISION_COUNT; each++) {
            add_ratio_line(&table, rows, ratios, workload, each);
        }
    }
    document_add(document, BLOCK_SUBHEADING, "%s", ratios->heading);
    document_add_table(document, &table);
    if (table.lines == 0) {
        document_add(document, BLOCK_PARAGRAPH, "%s", ratios->absence);
    }
}

void add_card_tables(Document *document, const RowList *rows, const GpuSpec *datasheet) {
    static const TimeRatios over_libraries = {
        "Our kernels' speed over the fastest library's, measured",
        "No case was timed both in our kernels and in a library.", is_library, is_ours};
    static const TimeRatios over_model = {"The fastest measured time over the modelled time",
                                          "No case was both timed and modelled.", is_measured,
                                          is_modelled};
    add_peaks(document, rows, datasheet);
    add_ratios(document, rows, &over_libraries);
    add_ratios(document, rows, &over_model);
}
