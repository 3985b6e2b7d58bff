// The table with a line for each case.
#include "reports/sections/sections.h"

#define MARK_FAILURE "!"

// Of precisions in one of the terminal's tables. fp32 takes the room of two.
enum {
    MOST_IN_ONE_TABLE = 5,
    MOST_IN_A_PART = 4
};

// Brief enough for a narrow column.
static void add_status_cell(ReportTable *table, Status status) {
    const char *word = status_names[status];
    if (status == STATUS_UNSUPPORTED) {
        word = "n/a";
    } else if (status == STATUS_OUT_OF_MEMORY) {
        word = "no room";
    }
    table_add_cell(table, status_is_failure(status) ? TONE_ALARM : TONE_QUIET, "%s", word);
}

// Adds a cell only where the row's time does not count, and says whether it did.
static bool add_untimed_cell(ReportTable *table, const Row *row) {
    if (row->result.outcome.status != STATUS_OK) {
        add_status_cell(table, row->result.outcome.status);
    } else if (!row_time_counts(row)) {
        const bool emulated = row->result.arithmetic == ARITHMETIC_EMULATED;
        const char *otherwise = emulated ? "emulated" : "untimed";
        table_add_cell(table, TONE_QUIET, "%s", row_is_lost(row) ? "lost" : otherwise);
    }
    return !row_time_counts(row);
}

const char *speedup_mark(Speedup speedup) {
    if (isnan(speedup.ratio) || speedup_is_clear(speedup)) {
        return "";
    }
    return isnan(speedup.low + speedup.high) ? MARK_NO_INTERVAL : MARK_NOISE;
}

void add_speedup_cell(ReportTable *table, const CaseResults *results, const Row *row) {
    const Speedup speedup = speedup_of(row, results->baseline);
    if (add_untimed_cell(table, row)) {
        return;
    }
    if (isnan(speedup.ratio)) {
        table_add_cell(table, TONE_QUIET, "%s", results->baseline ? "baseline" : "no fp32");
    } else if (speedup_is_clear(speedup)) {
        table_add_cell(table, speedup.ratio > 1 ? TONE_GAIN : TONE_PLAIN, "%s",
                       word_ratio(speedup.ratio).text);
    } else {
        table_add_cell(table, TONE_QUIET, "%s", word_ratio(speedup.ratio).text);
        table_mark_cell(table, speedup_mark(speedup));
    }
}

static void add_columns(ReportTable *table, PrecisionSet shown, bool has_baseline) {
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const char *group = precisions[precision].name;
        if (precision == PRECISION_FP32 && precision_in(shown, precision)) {
            table_add_column(table, group, "baseline", COLUMN_NAME);
            table_add_column(table, group, "time", COLUMN_NUMBER);
            table_add_column(table, group, "GFLOP/s", COLUMN_NUMBER);
            table_add_column(table, group, "error", COLUMN_SPARE);
        } else if (precision_in(shown, precision)) {
            table_add_column(table, group, has_baseline ? "speedup" : "time", COLUMN_NUMBER);
            table_add_column(table, group, "error", COLUMN_NUMBER);
        }
    }
}

// Times stand for fp32, and for every precision where the device has no baseline.
static void add_precision_cells(ReportTable *table, const CaseResults *results, Precision precision,
                                bool has_baseline) {
    const Row *best = results->best[precision];
    if (precision == PRECISION_FP32) {
        table_add_cells(table, results->baseline ? kernel_name(results->baseline) : "");
    }
    if (!best) {
        table_add_cell(table, TONE_QUIET, "not run");
    } else if (precision != PRECISION_FP32 && has_baseline) {
        add_speedup_cell(table, results, best);
    } else if (!add_untimed_cell(table, best)) {
        table_add_cells(table, word_seconds(best->result.timing.median_s).text);
    }
    if (best && results->has_failure[precision] &&
        !status_is_failure(best->result.outcome.status)) {
        table_mark_cell(table, MARK_FAILURE);
    }
    if (precision == PRECISION_FP32) {
        table_add_cells(table, word_figure(case_metric(results, precision, METRIC_GFLOPS)).text);
    }
    table_add_cells(table, word_error(case_metric(results, precision, METRIC_ERROR)).text);
}

static bool table_shows(const ReportTable *table, const char *sign) {
    for (const TableLine *line = table->first; line; line = line->next) {
        for (size_t i = 0; i < line->filled; i++) {
            if (table->columns[i].kind == COLUMN_NUMBER &&
                (strcmp(line->cells[i].text, sign) == 0 || strstr(line->cells[i].mark, sign))) {
                return true;
            }
        }
    }
    return false;
}

static void add_mixed_speedups(Document *document, const DeviceResults *device) {
    PhraseList medians = {0};
    size_t mixed = 0;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const MetricSpread *metrics = device->profile->of[precision].metrics;
        mixed += metrics[METRIC_MIXED_SPEEDUP].count;
        if (metrics[METRIC_MIXED_SPEEDUP].count > 0 && metrics[METRIC_OWN_SPEEDUP].count > 0) {
            phrases_add(document->arena, &medians, "%s in %s",
                        word_ratio(metrics[METRIC_OWN_SPEEDUP].median).text,
                        precisions[precision].name);
        }
    }
    if (mixed > 0) {
        document_add(
            document, BLOCK_NOTE,
            "In %s the implementation differs from the baseline's, as well as the precision.",
            word_count(mixed, "speedup").text);
    }
    if (medians.last) {
        document_continue(document, " Over each implementation's own fp32, the median is %s.",
                          phrases_text(document->arena, medians));
    }
}

static void add_legend(Document *document, const DeviceResults *device, const ReportTable *parts,
                       size_t count) {
    const struct {
        const char *sign, *meaning;
    } signs[] = {
        {MARK_NOISE, arena_text(document->arena, "within %s: the speedup's interval includes 1.",
                                uncertainty_name(device))},
        {MARK_NO_INTERVAL, "too few samples for an interval."},
        {MARK_FAILURE, "another implementation of this precision failed on this case."},
        {"emulated", "done in software: the error is real, but the time says nothing of hardware."},
        {"lost", "the result is not finite, or its error is 90% or more, so it has no speedup."},
        {"no fp32", "no correct fp32 time to compare with."},
        {"no room", "out of memory."},
        {"n/a", "no implementation supports the case."},
    };
    const double fp32_error = device->profile->of[PRECISION_FP32].metrics[METRIC_ERROR].most;
    document_add(document, BLOCK_NOTE,
                 "Each precision shows its fastest correct implementation. Speedups are over "
                 "fp32's, the baseline.");
    add_mixed_speedups(document, device);
    document_add(document, BLOCK_NOTE,
                 isnan(fp32_error)
                     ? "Errors are relative to double precision."
                     : "Errors are relative to double precision; fp32's largest is %s.",
                 word_error(fp32_error).text);
    document_add(document, BLOCK_NOTE, "Unless a shape says otherwise: %s.",
                 operands_text(document->arena, device->usual));
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        bool is_shown = false;
        for (size_t part = 0; part < count; part++) {
            is_shown |= table_shows(&parts[part], signs[i].sign);
        }
        if (is_shown) {
            document_add(document, BLOCK_NOTE, "%s", signs[i].meaning);
            document_lead(document, "%s%s", signs[i].sign, signs[i].sign[1] ? ":" : "");
        }
    }
}

static ReportTable table_of(const Document *document, const DeviceResults *device,
                            PrecisionSet shown) {
    const bool has_baseline = device->profile->of[PRECISION_FP32].metrics[METRIC_GFLOPS].count > 0;
    bool has_labels = false;
    for (size_t i = 0; i < device->case_count; i++) {
        has_labels |= *device->cases[i].subject->label != '\0';
    }
    ReportTable table = document_table(document, "cases", &(TableColumn){"", "case", COLUMN_LABEL},
                                       has_labels ? 1 : 0);
    table_add_column(&table, "", "shape", COLUMN_NAME);
    add_columns(&table, shown, has_baseline);
    for (size_t i = 0; i < device->case_count; i++) {
        const Case *subject = device->cases[i].subject;
        if (!table_has_room(&table)) {
            continue;
        }
        const char *shape = case_shape(table.arena, device->usual, subject);
        table_keep_heading(&table, workloads[subject->problem.shape.workload]->legend);
        if (has_labels) {
            table_add_line(&table, subject->label, shape);
        } else {
            table_add_line(&table, shape);
        }
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            if (precision_in(shown, precision)) {
                add_precision_cells(&table, &device->cases[i], precision, has_baseline);
            }
        }
    }
    return table;
}

static PrecisionSet next_part(PrecisionSet rest) {
    PrecisionSet part = 0;
    size_t used = 0;
    for (Precision precision = 0; precision < PRECISION_COUNT && used < MOST_IN_A_PART;
         precision++) {
        if (precision_in(rest, precision)) {
            part |= 1U << precision;
            used += precision == PRECISION_FP32 ? 2 : 1;
        }
    }
    return part;
}

void add_overview(Document *document, const DeviceResults *device, bool for_terminal) {
    const bool is_cut = for_terminal && __builtin_popcount(device->supported) > MOST_IN_ONE_TABLE;
    ReportTable parts[PRECISION_COUNT];
    size_t count = 0;
    for (PrecisionSet rest = device->supported; rest; count++) {
        const PrecisionSet shown = is_cut ? next_part(rest) : rest;
        parts[count] = table_of(document, device, shown);
        document_add_table(document, &parts[count]);
        rest &= ~shown;
    }
    if (count > 0) {
        add_legend(document, device, parts, count);
    }
}
