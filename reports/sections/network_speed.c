// A network's layers: how many could be run, and their times on each device.
#include "reports/sections/network.h"

#include "results/network_facts.h"

// Rounded down, so that only the whole reads as 100%.
static double percent_of(double part, double whole) {
    return part >= whole ? 100 : floor(1000 * part / whole) / 10;
}

void add_coverage(Document *document, const FactRecord *facts) {
    const double layers = record_number(facts, NETWORK_LAYERS);
    const double resolved = record_number(facts, NETWORK_LAYERS_RESOLVED);
    const double flops = record_number(facts, NETWORK_FLOPS);
    const double unsized = record_number(facts, NETWORK_LAYERS_UNSIZED);
    if (isnan(layers + resolved)) {
        document_add(document, BLOCK_PARAGRAPH,
                     "It is unknown, and so is the memory: no analysis.csv came with these rows.");
        return;
    }
    document_add(document, BLOCK_PARAGRAPH,
                 "%.0f of its %.0f convolutions and matrix products became cases", resolved,
                 layers);
    if (unsized > 0) {
        document_continue(document, "; the work of %.0f of the others is unknown", unsized);
    } else if (flops > 0) {
        document_continue(document, ", with %.4g%% of their %s GFLOP",
                          percent_of(record_number(facts, NETWORK_FLOPS_RESOLVED), flops),
                          word_figure(flops / 1e9).text);
    }
    document_continue(document, ".");
    if (*record_text(facts, NETWORK_BATCH)) {
        document_continue(document, " It was read at another batch, so its shapes were scaled.");
    }
}

void continue_if_partial(Document *document, const Totals *totals, const FactRecord *facts) {
    const double flops = record_number(facts, NETWORK_FLOPS);
    if (totals_fall_short(totals, flops)) {
        document_continue(document, " These rows hold only %.4g%% of the layers' known FLOPs.",
                          percent_of(totals->flops, flops));
    }
    const double unsized = record_number(facts, NETWORK_LAYERS_UNSIZED);
    if (unsized > 0) {
        document_continue(document, " That leaves out %s of unknown work.",
                          word_count((size_t)fmin(unsized, 1e9), "layer").text);
    }
}

static void add_unresolved(Document *document, const FactList *facts, const FactRecord *head) {
    const TableColumn columns[] = {{"", "layer", COLUMN_LABEL},
                                   {"", "operator", COLUMN_NAME},
                                   {"", "why it has no case", COLUMN_PROSE}};
    ReportTable table = document_table(document, "unresolved", columns, COUNT_OF(columns));
    for (const FactRecord *layer = NULL;
         (layer = facts_next_with(facts, head, TOPIC_LAYER, layer));) {
        const char *reason = record_text(layer, LAYER_REASON);
        if (*reason && table_has_room(&table)) {
            table_add_line(&table, layer->item, record_text(layer, LAYER_OPERATOR), reason);
        }
    }
    if (table.first) {
        document_add(document, BLOCK_SUBHEADING, "Layers that are in no total");
        document_add_table(document, &table);
    }
}

// Its status and reason, from the most informative row.
static void add_untimed(Document *document, const Totals *totals) {
    const DeviceResults *device = totals->device;
    const TableColumn columns[] = {{"", "first layer", COLUMN_LABEL},
                                   {"", "shape", COLUMN_NAME},
                                   {"", "why it has no fp32 time", COLUMN_PROSE}};
    ReportTable table = document_table(document, "untimed", columns, COUNT_OF(columns));
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        if (totals_leave_out(totals, results) && table_has_room(&table)) {
            const Row *fp32 = results->best[PRECISION_FP32];
            const Error *outcome = fp32 ? &fp32->result.outcome : NULL;
            table_add_line(&table, results->subject->label,
                           case_in_brief(document->arena, device->usual, results->subject));
            table_add_cell(&table, TONE_PLAIN, "%s: %s",
                           outcome ? status_names[outcome->status] : "not run",
                           outcome ? outcome->message : "fp32 was not among the precisions");
        }
    }
    document_add_table(document, &table);
}

static void add_device(Document *document, const Totals *totals, const SizedNetwork *network) {
    const DeviceResults *device = totals->device;
    document->modelled = device->modelled;
    document_add(document, BLOCK_SUBHEADING, "%s", device_title(document->arena, device));
    if (totals->cases > 0) {
        const char *calls = arena_text(document->arena, "The %.0f calls of %s", totals->calls,
                                       word_count(totals->cases, "shape").text);
        add_total_time(document, BLOCK_PARAGRAPH, calls, totals);
        continue_if_partial(document, totals, network->facts);
        add_totals_table(document, totals);
        add_costly_cases(document, totals);
    }
    add_untimed(document, totals);
    document->modelled = false;
}

void add_network_speed(Document *document, const Analysis *analysis, const FactList *facts,
                       const SizedNetwork *network) {
    const char *prefix = document->prefix;
    document_add(document, BLOCK_HEADING, "The layers' times in %s", network->name);
    document_add(
        document, BLOCK_NOTE,
        "Equal shapes are timed once, on generated operands. Activations, normalisations, "
        "changes of layout and the gaps between layers are not timed, and a framework "
        "may fuse layers, so a whole inference will gain by another ratio, most often less.");
    for (size_t i = 0; i < analysis->device_count; i++) {
        const Totals totals = network_totals(network, &analysis->devices[i]);
        if (totals.cases + totals.left_out > 0) {
            document->prefix = arena_text(document->arena, "%sdevice%zu-", prefix, i + 1);
            add_device(document, &totals, network);
        }
    }
    document->prefix = prefix;
    if (network->facts) {
        add_unresolved(document, facts, network->facts);
    }
}
