// Tables of causes: each case's factors, and the summary that fits a paper's column.
#include "reports/analysis/profile.h"
#include "reports/document/wording.h"
#include "reports/sections/sections.h"
#include "support/unicode.h"

#include <math.h>

#define MARK_USELESS "*"

enum {
    SUMMARY_NAME_COLUMNS = 44
};

static void add_split(Table *table, const DeviceResults *device, const CaseResults *results,
                      Precision precision) {
    static const Factor shown[] = {FACTOR_BYTES, FACTOR_ARITHMETIC, FACTOR_REMAINDER};
    const Comparison *best = results->best[precision];
    const Split split = split_speedup(best->row, results->baseline);
    table_add_line(table);
    table_add_cell(table, TONE_PLAIN, "%s", case_name(table->arena, device, results->subject));
    table_add_cell(table, TONE_PLAIN, "%s", bound_names[results->bound]);
    table_add_cell(table, TONE_PLAIN, "%s", precisions[precision].name);
    table_add_cell(table, TONE_PLAIN, "%s / %s", kernel_name(best->row),
                   kernel_name(results->baseline));
    add_speedup_cell(table, results, best);
    table_add_cell(table, TONE_QUIET, "%s",
                   interval_text(table->arena, best->speedup.low, best->speedup.high));
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        table_add_cell(table, TONE_PLAIN, "%s", word_ratio(split.factors[shown[i]]).text);
    }
}

void add_causes(Document *document, const DeviceResults *device) {
    static const Column columns[] = {{"", "case", COLUMN_PROSE},
                                     {"", "in fp32", COLUMN_NAME},
                                     {"", "precision", COLUMN_NAME},
                                     {"", "kernel / baseline", COLUMN_NAME},
                                     {"", "speedup", COLUMN_NUMBER},
                                     {"", "interval", COLUMN_NUMBER},
                                     {"factor", "bytes", COLUMN_NUMBER},
                                     {"factor", "arithmetic", COLUMN_NUMBER},
                                     {"factor", "remainder", COLUMN_NUMBER}};
    Table table = document_table(document, "causes", columns, COUNT_OF(columns));
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            if (!isnan(case_speedup(results, precision).ratio) && table_has_room(&table)) {
                add_split(&table, device, results, precision);
            }
        }
    }
    if (table.first) {
        document_add_fold(document, PRIORITY_LOW, "Where each speedup comes from");
        document_add(document, BLOCK_NOTE,
                     "The three factors multiply to the speedup. The first two are what the "
                     "device's ceilings allow; "
                     "the remainder is %s.",
                     device->modelled
                         ? "the library's efficiency against its own fp32, odd sizes included"
                         : "everything else: caches, kernels, odd sizes and noise");
        document_add_table(document, &table);
    }
}

static void add_summary_line(Table *table, const DeviceResults *device, Precision precision) {
    const PrecisionProfile *profile = &device->profile->of[precision];
    table_add_line(table);
    table_add_cell(table, TONE_PLAIN, "%s", precisions[precision].name);
    for (Bound bound = 0; bound < table->column_count - 2; bound++) {
        const Gain *gain = &profile->gains[bound];
        table_add_cell(table, gain->speedup.low > 1 ? TONE_GAIN : TONE_PLAIN, "%s",
                       gain->count > 0 ? word_ratio(gain->speedup.ratio).text : "-");
        table_mark_cell(table, gain->useless ? MARK_USELESS : speedup_mark(gain->speedup));
    }
    table_add_cell(table, TONE_PLAIN, "%s",
                   isnan(profile->error) ? "-" : word_error(profile->error).text);
}

static bool any_unclassified(const Study *study) {
    for (size_t i = 0; i < study->device_count; i++) {
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            if (study->devices[i].profile->of[precision].gains[BOUND_UNKNOWN].count > 0) {
                return true;
            }
        }
    }
    return false;
}

void add_summary_table(Document *document, const Study *study) {
    static const Column columns[] = {{"", "precision", COLUMN_NAME},
                                     {"speedup, limited by", "compute", COLUMN_NUMBER},
                                     {"speedup, limited by", "bandwidth", COLUMN_NUMBER},
                                     {"speedup, limited by", "launch", COLUMN_NUMBER}};
    Table table = document_table(document, "summary", columns, COUNT_OF(columns));
    if (any_unclassified(study)) {
        table_add_column(&table, "speedup, limited by", "unknown", COLUMN_NUMBER);
    }
    table_add_column(&table, "", "error", COLUMN_NUMBER);
    table.key =
        "Speedups are those of the largest regular case under each limit, over the fastest correct "
        "fp32 on "
        "the same device. The error is the median relative error over all cases. " MARK_NOISE
        " the interval includes 1; " MARK_NO_INTERVAL " no interval; " MARK_USELESS
        " a useless result; - no figure.";
    for (const DeviceResults *device = study->devices;
         device < study->devices + study->device_count; device++) {
        if (!table_has_room(&table)) {
            continue;
        }
        table.modelled = device->modelled;
        table_add_heading(&table,
                          arena_text(table.arena, "%s, %s",
                                     shorten(table.arena, device->name, SUMMARY_NAME_COLUMNS),
                                     source_names[device->earliest->source]));
        for (Precision precision = PRECISION_FP32 + 1; precision < PRECISION_COUNT; precision++) {
            if (device->has[precision]) {
                add_summary_line(&table, device, precision);
            }
        }
    }
    document_add_table(document, &table);
}
