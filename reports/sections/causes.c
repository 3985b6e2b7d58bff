// Tables of causes: each case's factors, and the summary that fits a paper's column.
#include "reports/sections/sections.h"

#define MARK_USELESS "*"

enum {
    SUMMARY_NAME_COLUMNS = 44
};

static void add_split(ReportTable *table, const DeviceResults *device, const CaseResults *results,
                      const Row *row) {
    const SpeedupSplit split = split_speedup(row, results->baseline);
    table_add_line(table, case_name(table->arena, device->usual, results->subject),
                   case_limit_name(results), precisions[row->precision].name);
    table_add_cell(table, TONE_PLAIN, "%s / %s", kernel_name(row), kernel_name(results->baseline));
    add_speedup_cell(table, results, row);
    table_add_cell(table, TONE_QUIET, "%s",
                   speedup_interval(table->arena, speedup_of(row, results->baseline)));
    table_add_cells(table, word_ratio(split.factors[FACTOR_BYTES]).text,
                    word_ratio(split.factors[FACTOR_ARITHMETIC]).text,
                    word_ratio(split.factors[FACTOR_REMAINDER]).text);
}

void add_causes(Document *document, const DeviceResults *device) {
    static const TableColumn columns[] = {{"", "case", COLUMN_PROSE},
                                          {"", "in fp32", COLUMN_NAME},
                                          {"", "precision", COLUMN_NAME},
                                          {"", "kernel / baseline", COLUMN_NAME},
                                          {"", "speedup", COLUMN_NUMBER},
                                          {"", "interval", COLUMN_NUMBER},
                                          {"factor", "bytes", COLUMN_NUMBER},
                                          {"factor", "arithmetic", COLUMN_NUMBER},
                                          {"factor", "remainder", COLUMN_NUMBER}};
    ReportTable table = document_table(document, "causes", columns, COUNT_OF(columns));
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            if (!isnan(case_speedup(results, precision).ratio) && table_has_room(&table)) {
                add_split(&table, device, results, results->best[precision]);
            }
        }
    }
    if (table.first) {
        document_add_fold(document, PRIORITY_LOW, "Where each speedup comes from");
        document_add(document, BLOCK_NOTE,
                     "The three factors multiply to the speedup. The first two are what the "
                     "device's peaks allow; the remainder is %s.",
                     device->modelled
                         ? "the library's efficiency against its own fp32, odd sizes included"
                         : "everything else: caches, kernels, odd sizes and noise");
        document_add_table(document, &table);
    }
}

static void add_summary_line(ReportTable *table, const DeviceResults *device, Precision precision,
                             const BoundGain *gain) {
    const CaseResults *results = gain->largest;
    const double error = case_metric(results, precision, METRIC_ERROR);
    const bool is_gemm = results->subject->problem.shape.workload == WORKLOAD_GEMM;
    table_add_line(
        table, precisions[precision].name,
        (is_gemm ? case_shape : case_in_brief)(table->arena, device->usual, results->subject));
    table_add_cell(table, gain->speedup.low > 1 ? TONE_GAIN : TONE_PLAIN, "%s",
                   word_ratio(gain->speedup.ratio).text);
    table_mark_cell(table, gain->useless ? MARK_USELESS : speedup_mark(gain->speedup));
    table_add_cells(table, isnan(error) ? "-" : word_error(error).text);
}

static void add_summary_lines(ReportTable *table, const DeviceResults *device) {
    Bound limits[MOST_OPENING_BARS];
    const size_t count = opening_limits(device, limits);
    const char *heading = arena_text(
        table->arena, "%s, %s", shorten(table->arena, device->short_name, SUMMARY_NAME_COLUMNS),
        source_names[device->earliest->source]);
    table->modelled = device->modelled;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        for (size_t i = 0; i < count; i++) {
            const BoundGain *gain = &device->profile->of[precision].gains[limits[i]];
            if (gain->largest) {
                table_keep_heading(table, heading);
                add_summary_line(table, device, precision, gain);
            }
        }
    }
}

void add_summary_table(Document *document, const Opening *opening) {
    static const TableColumn columns[] = {{"", "precision", COLUMN_NAME},
                                          {"", "case", COLUMN_PROSE},
                                          {"", "speedup", COLUMN_NUMBER},
                                          {"", "error", COLUMN_NUMBER}};
    ReportTable table = document_table(document, "summary", columns, COUNT_OF(columns));
    table.caption = "Each precision's speedup over fp32, and its error";
    table.key = "Each line is the largest regular case under one limit, arithmetic first; MxNxK is "
                "a GEMM. Its speedup is over the fastest correct fp32 on the same device, and its "
                "error is relative. " MARK_NOISE " the interval includes 1; " MARK_NO_INTERVAL
                " no interval; " MARK_USELESS " a useless result; - not computed.";
    for (size_t i = 0; i < opening->device_count; i++) {
        if (table_has_room(&table)) {
            add_summary_lines(&table, opening->order[i]);
        }
    }
    if (!table.first) {
        table_add_line(&table, "-", "no case has a speedup");
    }
    document_add_table(document, &table);
}
