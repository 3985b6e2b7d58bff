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
                   bound_names[results->bound], precisions[row->precision].name);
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

static void add_summary_line(ReportTable *table, const DeviceResults *device, Precision precision) {
    const PrecisionProfile *profile = &device->profile->of[precision];
    const double error = profile->metrics[METRIC_ERROR].median;
    table_add_line(table, precisions[precision].name);
    for (Bound bound = 0; bound < table->column_count - 2; bound++) {
        const BoundGain *gain = &profile->gains[bound];
        table_add_cell(table, gain->speedup.low > 1 ? TONE_GAIN : TONE_PLAIN, "%s",
                       gain->count > 0 ? word_ratio(gain->speedup.ratio).text : "-");
        table_mark_cell(table, gain->useless ? MARK_USELESS : speedup_mark(gain->speedup));
    }
    table_add_cells(table, isnan(error) ? "-" : word_error(error).text);
}

static bool any_unclassified(const Analysis *analysis) {
    for (size_t i = 0; i < analysis->device_count; i++) {
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            if (analysis->devices[i].profile->of[precision].gains[BOUND_UNKNOWN].count > 0) {
                return true;
            }
        }
    }
    return false;
}

void add_summary_table(Document *document, const Analysis *analysis) {
    static const TableColumn columns[] = {{"", "precision", COLUMN_NAME},
                                          {"speedup, limited by", "compute", COLUMN_NUMBER},
                                          {"speedup, limited by", "bandwidth", COLUMN_NUMBER},
                                          {"speedup, limited by", "launch", COLUMN_NUMBER}};
    ReportTable table = document_table(document, "summary", columns, COUNT_OF(columns));
    if (any_unclassified(analysis)) {
        table_add_column(&table, "speedup, limited by", "unknown", COLUMN_NUMBER);
    }
    table_add_column(&table, "", "error", COLUMN_NUMBER);
    table.key = "Speedups are those of the largest regular case under each limit, over the fastest "
                "correct fp32 on the same device. The error is the median relative error over all "
                "cases. " MARK_NOISE " the interval includes 1; " MARK_NO_INTERVAL
                " no interval; " MARK_USELESS " a useless result; - no figure.";
    for (const DeviceResults *device = analysis->devices;
         device < analysis->devices + analysis->device_count; device++) {
        if (!table_has_room(&table)) {
            continue;
        }
        table.modelled = device->modelled;
        table_add_heading(&table,
                          arena_text(table.arena, "%s, %s",
                                     shorten(table.arena, device->name, SUMMARY_NAME_COLUMNS),
                                     source_names[device->earliest->source]));
        for (Precision precision = PRECISION_FP32 + 1; precision < PRECISION_COUNT; precision++) {
            if (precision_in(device->supported, precision)) {
                add_summary_line(&table, device, precision);
            }
        }
    }
    document_add_table(document, &table);
}
