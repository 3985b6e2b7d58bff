#include "reports/document/wording.h"
#include "reports/sections/sections.h"

#include <math.h>

// Against the peak that the row comes nearer to.
static void add_peak_cell(Table *table, const Row *row) {
    const double arithmetic = row_gflops(row) / row->peak_gflops;
    const double share = peak_share(row);
    if (isfinite(share)) {
        table_add_cell(table, TONE_PLAIN, "%.*f%% %s",
                       share<0.0095, 100 * share, share> 1.0001 * arithmetic ? "B" : "A");
    } else {
        table_add_cell(table, TONE_PLAIN, "%s", "");
    }
}

static void add_interval_cell(Table *table, Word low, Word high) {
    table_add_cell(table, TONE_QUIET, "%s%s%s", low.text, *low.text ? " to " : "", high.text);
}

static void add_speed_cells(Table *table, const CaseResults *results, const Comparison *each) {
    const Row *row = each->row;
    const Timing *timing = &row->result.timing;
    add_speedup_cell(table, results, each);
    add_interval_cell(table, word_figure(each->speedup.low), word_figure(each->speedup.high));
    table_add_cell(table, TONE_PLAIN, "%s", word_seconds(timing->median_s).text);
    add_interval_cell(table, word_seconds(timing->low_s), word_seconds(timing->high_s));
    table_add_cell(table, TONE_PLAIN, "%s", word_figure(row_gflops(row)).text);
    add_peak_cell(table, row);
}

static void add_cost_cells(Table *table, const CaseResults *results, const Comparison *each) {
    (void)results;
    const Result *result = &each->row->result;
    const Accuracy *accuracy = &result->accuracy;
    const double errors[] = {accuracy->error, accuracy->error_inputs, accuracy->error_arithmetic,
                             accuracy->error_max, accuracy->orthogonality};
    const double bytes[] = {row_bytes(each->row), result->workspace_bytes, result->memory_bytes};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        table_add_cell(table, TONE_PLAIN, "%s", word_error(errors[i]).text);
    }
    for (size_t i = 0; i < COUNT_OF(bytes); i++) {
        table_add_cell(table, TONE_PLAIN, "%s", word_bytes(bytes[i]).text);
    }
}

static bool is_ok(const Row *row) {
    return row->result.outcome.status == STATUS_OK;
}

typedef struct {
    const char *name, *heading, *note;
    bool (*includes)(const Row *row);
    void (*add_cells)(Table *table, const CaseResults *results, const Comparison *each);
    Column columns[MOST_COLUMNS]; // ended by an empty one
} Listing;

static const Listing listings[] = {
    {"speed",
     "Speed of every implementation",
     "Times are those of one call, with their intervals. The ceiling is the device's "
     "arithmetic rate (A) or memory bandwidth (B), whichever the row comes nearer to. A small "
     "share points to the kernel or the cost of a call, not to the device; operands that stay in "
     "a cache can exceed B, and a convolution that skips its padding or saves arithmetic can "
     "exceed A. Emulated times are left out.",
     row_time_counts,
     add_speed_cells,
     {{"", "speedup", COLUMN_NUMBER},
      {"", "interval", COLUMN_NUMBER},
      {"", "time", COLUMN_NUMBER},
      {"", "interval", COLUMN_NUMBER},
      {"", "GFLOP/s", COLUMN_NUMBER},
      {"", "of ceiling", COLUMN_NUMBER}}},
    {"errors",
     "Error and memory of every implementation",
     "The error from rounding the inputs and the error from arithmetic do not add up to the "
     "total. Orthogonality is what QR's Q has lost. Peak memory includes the workspace, but not a "
     "driver's context, or what a library allocates unseen.",
     is_ok,
     add_cost_cells,
     {{"error", "total", COLUMN_NUMBER},
      {"error", "inputs", COLUMN_NUMBER},
      {"error", "arithmetic", COLUMN_NUMBER},
      {"error", "largest", COLUMN_NUMBER},
      {"error", "orthogonality", COLUMN_NUMBER},
      {"memory", "operands", COLUMN_NUMBER},
      {"memory", "workspace", COLUMN_NUMBER},
      {"memory", "peak", COLUMN_NUMBER}}},
};

static void add_case(Table *table, const Listing *listing, const DeviceResults *device,
                     const CaseResults *results) {
    for (const Comparison *each = results->all; each < results->all + results->count; each++) {
        const Row *row = each->row;
        if (!listing->includes(row) || !table_has_room(table)) {
            continue;
        }
        table_add_line(table);
        table_add_cell(table, TONE_PLAIN, "%s", case_name(table->arena, device, results->subject));
        table_add_cell(table, TONE_PLAIN, "%s", precisions[row->precision].name);
        table_add_cell(table, TONE_PLAIN, "%s%s", row->impl,
                       row->result.arithmetic == ARITHMETIC_EMULATED ? ", emulated" : "");
        listing->add_cells(table, results, each);
    }
}

void add_details(Document *document, const DeviceResults *device) {
    for (const Listing *listing = listings; listing < listings + COUNT_OF(listings); listing++) {
        Table table = document_table(document, listing->name, NULL, 0);
        table_add_column(&table, "", "case", COLUMN_PROSE);
        table_add_column(&table, "", "precision", COLUMN_NAME);
        table_add_column(&table, "", "kernel", COLUMN_NAME);
        for (const Column *column = listing->columns; column->title; column++) {
            table_add_column(&table, column->group, column->title, column->kind);
        }
        for (size_t i = 0; i < device->case_count; i++) {
            add_case(&table, listing, device, &device->cases[i]);
        }
        if (table.first) {
            document_add(document, BLOCK_APPENDIX, "%s", listing->heading);
            document_add(document, BLOCK_NOTE, "%s", listing->note);
            document_add_table(document, &table);
        }
    }
}
