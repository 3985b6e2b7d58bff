// The outline of the closing table and of the report.
#include "reports/report.h"

#include "reports/document/wording.h"
#include "reports/folder/draft.h"
#include "reports/folder/keep_files.h"
#include "reports/plots/plots.h"
#include "reports/publish/publish.h"
#include "reports/render/render.h"
#include "reports/sections/list_speed.h"
#include "reports/sections/network.h"
#include "reports/sections/network_accuracy.h"
#include "reports/sections/operands.h"
#include "reports/sections/sections.h"
#include "reports/sections/trend.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_DEVICES_IN_DEPTH = 12, // the others are in the summary
    MOST_LINES = 300            // in a table of the report
};

static bool finish_printing(FILE *stream, Arena *arena, Error *error) {
    const bool made = arena_check(arena, error);
    arena_free(arena);
    return made && ((fflush(stream) == 0 && !ferror(stream)) ||
                    fail(error, "cannot print the table: %s", strerror(errno)));
}

bool report_print_table(FILE *stream, const Row *rows, size_t count, Error *error) {
    Arena arena = {0};
    Document document = {.arena = &arena, .prefix = "", .most_lines = SIZE_MAX};
    const Study study = study_rows(&arena, rows, count);
    for (size_t i = 0; i < study.device_count; i++) {
        const DeviceResults *device = &study.devices[i];
        document_add(&document, BLOCK_HEADING, "%s: %s", device->name,
                     device_setting(&arena, device));
        add_overview(&document, device, NULL);
        add_lacking_precisions(&document, device, BLOCK_NOTE);
        add_reasons_in_brief(&document, device);
        add_counted_totals(&document, device);
    }
    if (arena_check(&arena, error)) {
        render_terminal(stream, &document);
    }
    return finish_printing(stream, &arena, error);
}

bool report_print_modelled(FILE *stream, const Row *rows, size_t count, Error *error) {
    Arena arena = {0};
    const Study study = study_rows(&arena, rows, count);
    for (size_t i = 0; i < study.device_count; i++) {
        const DeviceResults *device = &study.devices[i];
        fprintf(stream, "%s%s, %s: %s\n",
                i == 0 ? "\nCards that are not here, on their largest cases\n" : "",
                arena_text(&arena, "%s", device->earliest->device),
                source_names[device->earliest->source], answer_in_a_line(&arena, device));
    }
    return finish_printing(stream, &arena, error);
}

static void add_verdicts(Document *document, const Study *study, const FactList *facts,
                         const Networks *networks) {
    for (size_t first = 0; first < networks->count;) {
        const Networks file = networks_of_file(networks, first);
        add_network_verdict(document, study, facts, &file);
        first += file.count;
    }
}

bool report_print_verdicts(FILE *stream, const Row *rows, size_t count, const FactList *facts,
                           Error *error) {
    Arena arena = {0};
    Document document = {.arena = &arena, .prefix = "", .most_lines = SIZE_MAX};
    const Study study = study_rows(&arena, rows, count);
    const Networks networks = networks_of(&arena, &study, facts);
    add_verdicts(&document, &study, facts, &networks);
    add_operand_advice(&document, &study, facts);
    if (document.first && arena_check(&arena, error)) {
        fputc('\n', stream);
        render_terminal(stream, &document);
    }
    return finish_printing(stream, &arena, error);
}

static void add_opening(Document *document, const Study *study, Preface preface) {
    if (preface.notice && *preface.notice) {
        document_add(document, BLOCK_ALARM, "%s", preface.notice);
        document_lead(document, "Warning:");
    }
    document_add(document, BLOCK_TITLE, "fp16 against fp32: speed, error and memory");
    if (preface.filtered && *preface.filtered) {
        document_add(document, BLOCK_PARAGRAPH, "%s", preface.filtered);
        document_lead(document, "Filtered:");
    }
    size_t modelled = 0;
    for (size_t i = 0; i < study->device_count; i++) {
        modelled += study->devices[i].modelled;
    }
    if (study->device_count == 0) {
        document_add(document, BLOCK_PARAGRAPH, "The run has no rows.");
    } else if (modelled == 0) {
        document_add(document, BLOCK_NOTE,
                     "Figures are measured, except those that are called emulated or estimated.");
    } else {
        document_add(document, BLOCK_PARAGRAPH,
                     "%s modelled: predicted for cards that were not there, not measured. Such "
                     "figures are tagged, set in italics, and drawn hollow or dashed.",
                     modelled == study->device_count
                         ? "All figures are"
                         : arena_text(document->arena, "Of the %zu devices, %zu %s",
                                      study->device_count, modelled, modelled == 1 ? "is" : "are"));
    }
}

static void add_device_heading(Document *document, BlockKind kind, const DeviceResults *device) {
    document->modelled = device->modelled;
    document_add(document, kind, "%s, %s", device->name, source_names[device->earliest->source]);
}

static void add_evidence(Document *document, Plotter *plotter, const DeviceResults *device) {
    add_device_heading(document, BLOCK_HEADING, device);
    document_add(document, BLOCK_NOTE, "%s, %s.", word_count(device->case_count, "case").text,
                 device_setting(document->arena, device));
    add_findings(document, device);
    add_device_plots(plotter, document, device);
    add_overview(document, device, "Speedup and error of each case");
    if (device_has_counts(device)) {
        const Totals totals = totals_of(device, "");
        add_costly_cases(document, &totals);
    }
    add_causes(document, device);
    add_precisions(document, device);
    add_reasons_in_full(document, device);
    add_details(document, device);
}

static void add_networks(Document *document, const Study *study, const FactList *facts,
                         const Networks *networks) {
    Study deep = *study;
    deep.device_count = min_size(study->device_count, MOST_DEVICES_IN_DEPTH);
    add_verdicts(document, study, facts, networks);
    if (networks->count > 0) {
        add_switches(document);
    }
    for (size_t i = 0; i < networks->count; i++) {
        document->prefix = arena_text(document->arena, "network%zu-", i + 1);
        const SizedNetwork *network = &networks->all[i];
        if (i == 0 || !subjects_are_one_file(network[-1].subject, network->subject)) {
            add_network_accuracy(document, study, facts, network->subject, network->name);
        }
        add_network_speed(document, &deep, facts, &networks->all[i]);
        add_network_memory(document, &deep, &networks->all[i]);
    }
    document->prefix = "";
}

// Where a network has had its verdict, what suits single operations must not seem to overrule it.
static void compose(Document *document, Plotter *plotter, const Study *study, bool after_verdict) {
    const size_t deep = min_size(study->device_count, MOST_DEVICES_IN_DEPTH);
    document_add(document, BLOCK_HEADING, "%s",
                 after_verdict ? "The cases one by one" : "The answer");
    for (size_t i = 0; i < deep; i++) {
        add_device_heading(document, BLOCK_SUBHEADING, &study->devices[i]);
        add_answer(document, &study->devices[i], !after_verdict);
        document->prefix = arena_text(document->arena, "device%zu-", i + 1);
        add_counted_totals(document, &study->devices[i]);
    }
    document->prefix = "";
    document->modelled = false;
    if (deep < study->device_count) {
        document_add(document, BLOCK_NOTE,
                     "The other %zu devices are only in the summary; `fp16bench report --device` "
                     "chooses among them.",
                     study->device_count - deep);
    }
    add_gaps(document, study->devices, deep);
    document_add(document, BLOCK_HEADING, "Summary");
    add_summary_table(document, study);
    add_summary_plot(plotter, document, study);

    for (size_t i = 0; i < deep; i++) {
        document->prefix = arena_text(document->arena, "device%zu-", i + 1);
        add_evidence(document, plotter, &study->devices[i]);
    }
    document->prefix = "";
    document->modelled = false;
    add_background(document, study);
}

typedef struct {
    Document *document;
    const Plotter *plotter;
    const FactList *facts;
    Error *warning;
} Report;

static bool write_draft(Draft *draft, void *context, Error *error) {
    const Report *report = context;
    return plots_draw(draft, report->plotter, report->document, report->warning, error) &&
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
    const Study study = study_rows(&arena, rows, count);
    const Networks networks = networks_of(&arena, &study, preface.facts);
    Plotter plotter = {0};
    add_opening(&document, &study, preface);
    add_networks(&document, &study, preface.facts, &networks);
    add_operands(&document, &study, preface.facts);
    add_trend(&document, &plotter, rows, count);
    if (study.device_count > 0) {
        compose(&document, &plotter, &study, networks.count > 0);
    }
    *warning = (Error){.status = STATUS_OK};
    Report report = {&document, &plotter, preface.facts, warning};
    const bool written = arena_check(&arena, error) &&
                         draft_replace(folder, FILES_OF_A_REPORT, write_draft, &report, error);
    arena_free(&arena);
    return written;
}
