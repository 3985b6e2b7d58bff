// The appendix with a line for each result.
#include "reports/sections/sections.h"

static void start_line(ReportTable *table, const DeviceResults *device, const Row *row) {
    table_add_line(table, case_name(table->arena, device->usual, &row->subject),
                   precisions[row->precision].name);
    table_add_cell(table, TONE_PLAIN, "%s%s", row->impl,
                   row->result.arithmetic == ARITHMETIC_EMULATED ? ", emulated" : "");
}

static void add_interval_cell(ReportTable *table, Word low, Word high) {
    table_add_cell(table, TONE_QUIET, "%s%s%s", low.text, *low.text ? " to " : "", high.text);
}

static void add_speed_cells(ReportTable *table, const CaseResults *results, const Row *row) {
    const Timing *timing = &row->result.timing;
    const Speedup speedup = speedup_of(row, results->baseline);
    add_speedup_cell(table, results, row);
    add_interval_cell(table, word_figure(speedup.low), word_figure(speedup.high));
    table_add_cells(table, word_seconds(timing->median_s).text);
    add_interval_cell(table, word_seconds(timing->low_s), word_seconds(timing->high_s));
    table_add_cells(table, word_figure(row_gflops(row)).text);
    const double share = peak_share(row);
    if (isfinite(share)) {
        const int decimals = share < 0.0095;
        const char *peak = share > 1.0001 * row_gflops(row) / row->peak_gflops ? "B" : "A";
        table_add_cell(table, TONE_PLAIN, "%.*f%% %s", decimals, 100 * share, peak);
    }
}

static void add_cost_cells(ReportTable *table, const Row *row) {
    const Accuracy *accuracy = &row->result.accuracy;
    table_add_cells(
        table, word_error(accuracy->error).text, word_error(accuracy->error_inputs).text,
        word_error(accuracy->error_arithmetic).text, word_error(accuracy->error_max).text,
        word_error(accuracy->orthogonality).text, word_bytes(row_bytes(row)).text,
        word_bytes(row->result.workspace_bytes).text, word_bytes(row->result.memory_bytes).text);
}

static void add_appendix(Document *document, const ReportTable *table, const char *heading,
                         const char *note) {
    if (table->first) {
        document_add(document, BLOCK_APPENDIX, "%s", heading);
        document_add(document, BLOCK_NOTE, "%s", note);
        document_add_table(document, table);
    }
}

void add_details(Document *document, const DeviceResults *device) {
    static const TableColumn speed_columns[] = {
        {"", "case", COLUMN_PROSE},      {"", "precision", COLUMN_NAME},
        {"", "kernel", COLUMN_NAME},     {"", "speedup", COLUMN_NUMBER},
        {"", "interval", COLUMN_NUMBER}, {"", "time", COLUMN_NUMBER},
        {"", "interval", COLUMN_NUMBER}, {"", "GFLOP/s", COLUMN_NUMBER},
        {"", "of peak", COLUMN_NUMBER}};
    static const TableColumn cost_columns[] = {{"", "case", COLUMN_PROSE},
                                               {"", "precision", COLUMN_NAME},
                                               {"", "kernel", COLUMN_NAME},
                                               {"error", "total", COLUMN_NUMBER},
                                               {"error", "inputs", COLUMN_NUMBER},
                                               {"error", "arithmetic", COLUMN_NUMBER},
                                               {"error", "largest", COLUMN_NUMBER},
                                               {"error", "orthogonality", COLUMN_NUMBER},
                                               {"memory", "operands", COLUMN_NUMBER},
                                               {"memory", "workspace", COLUMN_NUMBER},
                                               {"memory", "peak", COLUMN_NUMBER}};
    ReportTable speed = document_table(document, "speed", speed_columns, COUNT_OF(speed_columns));
    ReportTable costs = document_table(document, "errors", cost_columns, COUNT_OF(cost_columns));
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        for (size_t i = 0; i < results->count; i++) {
            const Row *row = results->rows[i];
            if (row_time_counts(row) && table_has_room(&speed)) {
                start_line(&speed, device, row);
                add_speed_cells(&speed, results, row);
            }
            if (row->result.outcome.status == STATUS_OK && table_has_room(&costs)) {
                start_line(&costs, device, row);
                add_cost_cells(&costs, row);
            }
        }
    }
    add_appendix(
        document, &speed, "Speed of every implementation",
        "Times are those of one call, with their intervals. The peak is the device's "
        "arithmetic rate (A) or memory bandwidth (B), whichever the row comes nearer to. A small "
        "share points to the kernel or the cost of a call, not to the device; operands that stay "
        "in "
        "a cache can exceed B, and a convolution that skips its padding or saves arithmetic can "
        "exceed A. Emulated times are left out.");
    add_appendix(
        document, &costs, "Error and memory of every implementation",
        "The error from rounding the inputs and the error from arithmetic do not add up to the "
        "total. Orthogonality is what QR's Q has lost. Peak memory includes the workspace, but not "
        "a "
        "driver's context, or what a library allocates unseen.");
}
