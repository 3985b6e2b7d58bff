// The outline of the closing table and of the report.
#include "reports/report.h"

#include "reports/folder/draft.h"
#include "reports/folder/keep_files.h"
#include "reports/plots/charts.h"
#include "reports/plots/plots.h"
#include "reports/publish/publish.h"
#include "reports/render/render.h"
#include "reports/sections/network.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_DEVICES_IN_DEPTH = 12, // the others are in the summary
    MOST_LINES = 300            // in a table of the report
};

// Prints the document, and frees its arena.
static bool print_document(FILE *stream, const Document *document, Error *error) {
    const bool made = arena_check(document->arena, error);
    if (made) {
        render_terminal(stream, document);
    }
    arena_free(document->arena);
    if (made && (fflush(stream) != 0 || ferror(stream))) {
        return fail(error, "cannot print the table: %s", strerror(errno));
    }
    return made;
}

bool report_print_table(FILE *stream, const Row *rows, size_t count, Error *error) {
    Arena arena = {0};
    Document document = {.arena = &arena, .prefix = "", .most_lines = SIZE_MAX};
    const Analysis analysis = analyse_rows(&arena, rows, count);
    for (size_t i = 0; i < analysis.device_count; i++) {
        const DeviceResults *device = &analysis.devices[i];
        document_add(&document, BLOCK_HEADING, "%s: %s", device->name,
                     device_setting(&arena, device));
        add_overview(&document, device);
        add_lacking_precisions(&document, device, BLOCK_NOTE);
        add_reasons(&document, device, true);
        add_finding(&document, device, FINDING_LIBRARY_CLIFF);
        add_counted_totals(&document, device);
    }
    return print_document(stream, &document, error);
}

bool report_print_modelled(FILE *stream, const Row *rows, size_t count, Error *error) {
    Arena arena = {0};
    const Analysis analysis = analyse_rows(&arena, rows, count);
    for (size_t i = 0; i < analysis.device_count; i++) {
        const DeviceResults *device = &analysis.devices[i];
        fprintf(stream, "%s%s, %s: %s\n",
                i == 0 ? "\nCards that are not here, on their largest cases\n" : "",
                arena_text(&arena, "%s", device->earliest->device),
                source_names[device->earliest->source], answer_in_a_line(&arena, device->profile));
    }
    return print_document(stream, &(Document){.arena = &arena}, error);
}

bool report_print_verdicts(FILE *stream, const Row *rows, size_t count, const FactList *facts,
                           Error *error) {
    Arena arena = {0};
    Document document = {.arena = &arena, .prefix = "", .most_lines = SIZE_MAX};
    const Analysis analysis = analyse_rows(&arena, rows, count);
    const NetworkList networks = networks_of(&arena, &analysis, facts);
    add_network_verdicts(&document, &analysis, facts, &networks);
    add_operand_advice(&document, &analysis, facts);
    fputs(document.first ? "\n" : "", stream);
    return print_document(stream, &document, error);
}

static void add_opening(Document *document, const Analysis *analysis, Preface preface) {
    if (preface.notice && *preface.notice) {
        document_add(document, BLOCK_ALARM, "%s", preface.notice);
        document_lead(document, "Warning:");
    }
    const char *reduced =
        format_list(document->arena, analysis->precisions & ~precisions_of_format(FORMAT_FP32));
    document_add(document, BLOCK_TITLE, "%s against fp32: speed, error and memory",
                 *reduced ? reduced : "fp16");
    if (preface.filtered && *preface.filtered) {
        document_add(document, BLOCK_PARAGRAPH, "%s", preface.filtered);
        document_lead(document, "Filtered:");
    }
    const size_t modelled = count_modelled(analysis->devices, analysis->device_count);
    if (analysis->device_count == 0) {
        document_add(document, BLOCK_PARAGRAPH, "The run has no rows.");
    } else if (modelled == 0) {
        document_add(document, BLOCK_NOTE,
                     "Figures are measured, except those that are called emulated or estimated.");
    } else {
        const char *some =
            arena_text(document->arena,
                       modelled == 1 ? "Of the %zu devices, %zu is" : "Of the %zu devices, %zu are",
                       analysis->device_count, modelled);
        document_add(document, BLOCK_PARAGRAPH,
                     "%s modelled: predicted for cards that were not there, not measured. Such "
                     "figures are tagged, set in italics, and drawn hollow or dashed.",
                     modelled == analysis->device_count ? "All figures are" : some);
    }
}

static void start_device(Document *document, BlockKind kind, const Analysis *analysis,
                         size_t index) {
    document->modelled = analysis->devices[index].modelled;
    document->prefix = arena_text(document->arena, "device%zu-", index + 1);
    document_add(document, kind, "%s", device_title(document->arena, &analysis->devices[index]));
}

static void add_evidence(Document *document, const DeviceResults *device) {
    document_add(document, BLOCK_NOTE, "%s, %s.", word_count(device->case_count, "case").text,
                 device_setting(document->arena, device));
    add_findings(document, device);
    document_add_fold(document, PRIORITY_HIGH, "Plots");
    add_device_charts(document, device);
    document_add_fold(document, PRIORITY_HIGH, "Speedup and error of each case");
    add_overview(document, device);
    if (device_has_counts(device)) {
        const Totals totals = totals_of(device, "");
        add_costly_cases(document, &totals);
    }
    add_causes(document, device);
    add_precisions(document, device);
    document_add_fold(document, PRIORITY_HIGH, "Rows without a result");
    add_reasons(document, device, false);
    add_details(document, device);
}

static void add_networks(Document *document, const Analysis *analysis, const FactList *facts,
                         const NetworkList *networks) {
    Analysis deep = *analysis;
    deep.device_count = min_size(analysis->device_count, MOST_DEVICES_IN_DEPTH);
    add_network_verdicts(document, analysis, facts, networks);
    if (networks->count > 0) {
        add_switches(document);
    }
    for (size_t i = 0; i < networks->count; i++) {
        document->prefix = arena_text(document->arena, "network%zu-", i + 1);
        const SizedNetwork *network = &networks->all[i];
        if (i == 0 || !subjects_are_one_file(network[-1].subject, network->subject)) {
            add_network_accuracy(document, analysis, facts, network);
        }
        add_network_speed(document, &deep, facts, network);
        add_network_memory(document, &deep, network);
    }
    document->prefix = "";
}

// Where a network has had its verdict, what suits single operations must not seem to overrule it.
static void add_devices(Document *document, const Analysis *analysis, bool after_verdict) {
    const size_t deep = min_size(analysis->device_count, MOST_DEVICES_IN_DEPTH);
    document_add(document, BLOCK_HEADING, "%s",
                 after_verdict ? "The cases one by one" : "The answer");
    for (size_t i = 0; i < deep; i++) {
        start_device(document, BLOCK_SUBHEADING, analysis, i);
        add_answer(document, &analysis->devices[i], !after_verdict);
        add_counted_totals(document, &analysis->devices[i]);
    }
    document->prefix = "";
    document->modelled = false;
    if (deep < analysis->device_count) {
        document_add(document, BLOCK_NOTE,
                     "The other %zu devices are only in the summary; `fp16bench report --device` "
                     "chooses among them.",
                     analysis->device_count - deep);
    }
    add_gaps(document, analysis->devices, deep);
    document_add(document, BLOCK_HEADING, "Summary");
    add_summary_table(document, analysis);
    document_add_fold(document, PRIORITY_ESSENTIAL, "Summary figures");
    add_summary_charts(document, analysis);

    for (size_t i = 0; i < deep; i++) {
        start_device(document, BLOCK_HEADING, analysis, i);
        add_evidence(document, &analysis->devices[i]);
    }
    document->prefix = "";
    document->modelled = false;
    add_background(document, analysis);
}

typedef struct {
    Document *document;
    const FactList *facts;
    Error *warning;
} ReportDraft;

static bool write_draft(Draft *draft, void *context, Error *error) {
    const ReportDraft *report = context;
    return plots_draw(draft, report->document, report->warning, error) &&
           arena_check(report->document->arena, error) &&
           render_files(draft, report->document, error) &&
           keep_files_draft(draft, report->facts, error);
}

bool report_write(const char *folder, const Row *rows, size_t count, Preface preface,
                  Error *warning, Error *error) {
    Arena arena = {0};
    Document document = {.arena = &arena, .prefix = "", .most_lines = MOST_LINES};
    rows = publish_report(&arena, rows, count, &preface);
    if (!rows) {
        (void)arena_check(&arena, error);
        arena_free(&arena);
        return false;
    }
    const Analysis analysis = analyse_rows(&arena, rows, count);
    const NetworkList networks = networks_of(&arena, &analysis, preface.facts);
    add_opening(&document, &analysis, preface);
    add_networks(&document, &analysis, preface.facts, &networks);
    add_operands(&document, &analysis, preface.facts);
    add_trend(&document, rows, count);
    if (analysis.device_count > 0) {
        add_devices(&document, &analysis, networks.count > 0);
    }
    *warning = (Error){.status = STATUS_OK};
    ReportDraft report = {&document, preface.facts, warning};
    const bool written = arena_check(&arena, error) &&
                         draft_replace(folder, FILES_OF_A_REPORT, write_draft, &report, error);
    arena_free(&arena);
    return written;
}
