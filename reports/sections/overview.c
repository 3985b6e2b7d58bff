#include "reports/document/wording.h"
#include "reports/sections/sections.h"

#include <math.h>
#include <string.h>

#define MARK_FAILURE "!"

// Brief enough for a narrow column.
static void add_status_cell(Table *table, Status status) {
    const char *word = status_names[status];
    if (status == STATUS_UNSUPPORTED) {
        word = "n/a";
    } else if (status == STATUS_OUT_OF_MEMORY) {
        word = "no room";
    }
    table_add_cell(table, status_is_failure(status) ? TONE_ALARM : TONE_QUIET, "%s", word);
}

// Adds a cell only where the row's time does not count, and says whether it did.
static bool add_untimed_cell(Table *table, const Row *row) {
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

void add_speedup_cell(Table *table, const CaseResults *results, const Comparison *comparison) {
    const Speedup speedup = comparison->speedup;
    if (add_untimed_cell(table, comparison->row)) {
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

// Times stand for fp32, and for every precision where there is no fp32 to compare with.
static bool shows_time(const DeviceResults *device, Precision precision) {
    for (size_t i = 0; precision != PRECISION_FP32 && i < device->case_count; i++) {
        if (device->cases[i].baseline) {
            return false;
        }
    }
    return true;
}

typedef struct {
    const DeviceResults *device;
    bool labelled;
    bool timed[PRECISION_COUNT];
    Table table;
} Overview;

static void add_columns(Overview *overview) {
    const DeviceResults *device = overview->device;
    Table *table = &overview->table;
    for (size_t i = 0; i < device->case_count; i++) {
        overview->labelled |= *device->cases[i].subject->label != '\0';
    }
    if (overview->labelled) {
        table_add_column(table, "", "case", COLUMN_LABEL);
    }
    table_add_column(table, "", "shape", COLUMN_NAME);
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const char *group = precisions[precision].name;
        if (!device->has[precision]) {
            continue;
        }
        overview->timed[precision] = shows_time(device, precision);
        if (precision == PRECISION_FP32) {
            table_add_column(table, group, "baseline", COLUMN_NAME);
        }
        table_add_column(table, group, overview->timed[precision] ? "time" : "speedup",
                         COLUMN_NUMBER);
        if (precision == PRECISION_FP32) {
            table_add_column(table, group, "GFLOP/s", COLUMN_NUMBER);
        }
        table_add_column(table, group, "error",
                         precision == PRECISION_FP32 ? COLUMN_SPARE : COLUMN_NUMBER);
    }
}

static void add_precision_cells(Overview *overview, const CaseResults *results,
                                Precision precision) {
    Table *table = &overview->table;
    const Comparison *best = results->best[precision];
    const Row *good = case_result(results, precision);
    const Row *baseline = results->baseline;
    if (precision == PRECISION_FP32) {
        table_add_cell(table, TONE_PLAIN, "%s", baseline ? kernel_name(baseline) : "");
    }
    if (!best) {
        table_add_cell(table, TONE_QUIET, "not run");
    } else if (!overview->timed[precision]) {
        add_speedup_cell(table, results, best);
    } else if (!add_untimed_cell(table, best->row)) {
        table_add_cell(table, TONE_PLAIN, "%s",
                       word_seconds(best->row->result.timing.median_s).text);
    }
    if (best && results->has_failure[precision] &&
        !status_is_failure(best->row->result.outcome.status)) {
        table_mark_cell(table, MARK_FAILURE);
    }
    if (precision == PRECISION_FP32) {
        table_add_cell(table, TONE_PLAIN, "%s",
                       baseline ? word_figure(row_gflops(baseline)).text : "");
    }
    table_add_cell(table, TONE_PLAIN, "%s",
                   good ? word_error(good->result.accuracy.error).text : "");
}

static void add_case(Overview *overview, const CaseResults *results) {
    Table *table = &overview->table;
    table_add_line(table);
    if (overview->labelled) {
        table_add_cell(table, TONE_PLAIN, "%s", results->subject->label);
    }
    table_add_cell(table, TONE_PLAIN, "%s",
                   case_shape(table->arena, overview->device, results->subject));
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        if (overview->device->has[precision]) {
            add_precision_cells(overview, results, precision);
        }
    }
}

static bool table_shows(const Table *table, const char *sign) {
    for (const Line *line = table->first; line; line = line->next) {
        for (size_t i = 0; i < line->filled; i++) {
            if (table->columns[i].kind == COLUMN_NUMBER &&
                (strcmp(line->cells[i].text, sign) == 0 || strstr(line->cells[i].mark, sign))) {
                return true;
            }
        }
    }
    return false;
}

static double largest_fp32_error(const DeviceResults *device) {
    double largest = NAN;
    for (size_t i = 0; i < device->case_count; i++) {
        const Row *row = case_result(&device->cases[i], PRECISION_FP32);
        largest = fmax(largest, row ? row->result.accuracy.error : NAN);
    }
    return largest;
}

static size_t count_mixed_speedups(const DeviceResults *device) {
    size_t count = 0;
    for (size_t i = 0; i < device->case_count; i++) {
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            count += case_mixes_implementations(&device->cases[i], precision);
        }
    }
    return count;
}

static void add_legend(Document *document, const Overview *overview) {
    const struct {
        const char *sign, *meaning;
    } signs[] = {
        {MARK_NOISE, arena_text(document->arena, "within %s: the speedup's interval includes 1.",
                                doubt_of(overview->device))},
        {MARK_NO_INTERVAL, "too few samples for an interval."},
        {MARK_FAILURE, "another implementation of this precision failed on this case."},
        {"emulated", "done in software: the error is real, but the time says nothing of hardware."},
        {"lost", "the result is not finite, or its error is 90% or more, so it has no speedup."},
        {"no fp32", "no correct fp32 time to compare with."},
        {"no room", "out of memory."},
        {"n/a", "no implementation supports the case."},
    };
    const double fp32_error = largest_fp32_error(overview->device);
    document_add(document, BLOCK_NOTE,
                 "Each precision shows its fastest correct implementation. Speedups are over "
                 "fp32's, the baseline.");
    const size_t mixed = count_mixed_speedups(overview->device);
    if (mixed > 0) {
        document_add(
            document, BLOCK_NOTE,
            "In %s the implementation differs from the baseline's, as well as the precision.",
            word_count(mixed, "speedup").text);
    }
    document_add(document, BLOCK_NOTE, "Errors are relative to double precision%s%s.",
                 isnan(fp32_error) ? "" : "; fp32's largest is ", word_error(fp32_error).text);
    document_add(document, BLOCK_NOTE, "Unless a shape says otherwise: %s.",
                 operands_text(document->arena, overview->device->usual));
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (table_shows(&overview->table, signs[i].sign)) {
            document_add(document, BLOCK_NOTE, "%s", signs[i].meaning);
            document_lead(document, "%s%s", signs[i].sign, signs[i].sign[1] ? ":" : "");
        }
    }
}

void add_overview(Document *document, const DeviceResults *device, const char *heading) {
    Overview overview = {.device = device, .table = document_table(document, "cases", NULL, 0)};
    add_columns(&overview);
    if (!table_has_groups(&overview.table)) {
        return; // the device supports nothing that was asked for
    }
    Workload previous = WORKLOAD_COUNT;
    for (size_t i = 0; i < device->case_count; i++) {
        const Workload workload = device->cases[i].subject->problem.shape.workload;
        if (!table_has_room(&overview.table)) {
            continue;
        }
        if (workload != previous) {
            table_add_heading(&overview.table, workloads[workload]->legend);
        }
        previous = workload;
        add_case(&overview, &device->cases[i]);
    }
    if (heading) {
        document_add_fold(document, PRIORITY_HIGH, heading);
    }
    document_add_table(document, &overview.table);
    add_legend(document, &overview);
}
