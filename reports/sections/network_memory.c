// A network's weights and live activations in each format, beside what the devices have.
#include "reports/document/wording.h"
#include "reports/sections/network.h"
#include "results/network_facts.h"

#include <math.h>

// Coral gives about 8 MB, less the model's own code; docs/network-report.md has the source.
#define EDGE_TPU_CACHE_BYTES (7.0 * MIB)

typedef enum {
    WIDTH_FP32,
    WIDTH_FP16,
    WIDTH_INT8,
    WIDTH_COUNT
} Width;

static const struct {
    const char *name;
    double bytes;
} widths[WIDTH_COUNT] = {{"fp32", 4}, {"fp16", 2}, {"int8", 1}};

static double weight_bytes(const Record *facts, Width width) {
    return widths[width].bytes * record_number(facts, NETWORK_WEIGHT_ELEMENTS) +
           record_number(facts, NETWORK_WEIGHT_FIXED_BYTES);
}

static double peak_bytes(const Record *facts, Width width) {
    return widths[width].bytes * record_number(facts, NETWORK_PEAK_ELEMENTS) +
           record_number(facts, NETWORK_PEAK_FIXED_BYTES);
}

static double total_bytes(const Record *facts, Width width) {
    return weight_bytes(facts, width) + peak_bytes(facts, width);
}

static const char *at_least(const Record *facts) {
    return record_number(facts, NETWORK_TENSORS_UNSIZED) > 0 ? "at least " : "";
}

void tell_memory(Document *document, const SizedNetwork *network) {
    const Record *facts = network->facts;
    document_add(
        document, BLOCK_PARAGRAPH,
        "By the tensors' sizes, weights and live activations take %s%s in fp32 and %s%s in "
        "fp16.",
        at_least(facts), word_bytes(total_bytes(facts, WIDTH_FP32)).text, at_least(facts),
        word_bytes(total_bytes(facts, WIDTH_FP16)).text);
    if (*record_text(facts, NETWORK_STORED_AS)) {
        document_continue(document, " The file's weights are in %s.",
                          record_text(facts, NETWORK_STORED_AS));
    }
}

static void add_bytes_line(Table *table, const char *name, const Record *facts,
                           double (*bytes)(const Record *, Width)) {
    table_add_line(table);
    table_add_cell(table, TONE_PLAIN, "%s", name);
    for (Width width = 0; width < WIDTH_COUNT; width++) {
        table_add_cell(table, TONE_PLAIN, "%s%s", bytes == weight_bytes ? "" : at_least(facts),
                       word_bytes(bytes(facts, width)).text);
    }
}

static void add_device_line(Table *table, const DeviceResults *device, const Record *facts) {
    const double memory = device->earliest->device_memory_bytes;
    if (!(memory > 0)) {
        return;
    }
    table_add_line(table);
    table_add_cell(table, TONE_PLAIN, "share of the %s of %s%s", word_bytes(memory).text,
                   device->name, device->modelled ? ", by its datasheet" : "");
    for (Width width = 0; width < WIDTH_COUNT; width++) {
        const double share = total_bytes(facts, width) / memory;
        table_add_cell(table, share > 1 ? TONE_ALARM : TONE_PLAIN, "%s%%%s",
                       word_figure(100 * share).text, share > 1 ? ", too much" : "");
    }
}

static void tell_edge_tpu(Document *document, const Record *facts) {
    const double weights = weight_bytes(facts, WIDTH_INT8);
    document_add(
        document, BLOCK_PARAGRAPH,
        "It runs only int8, so fp16 does not apply. About %s of its on-chip memory is left "
        "for weights, and in int8 these take %s: ",
        word_bytes(EDGE_TPU_CACHE_BYTES).text, word_bytes(weights).text);
    document_lead(document, "Edge TPU, an estimate.");
    if (weights <= EDGE_TPU_CACHE_BYTES) {
        document_continue(document, "they should fit, and none be streamed.");
    } else {
        document_continue(
            document,
            "they do not fit, and %s or more would be streamed from the host in every "
            "inference.",
            word_bytes(weights - EDGE_TPU_CACHE_BYTES).text);
    }
    document_continue(document, " Its compiler pads weights and caches whole layers; its log has "
                                "the true figures.");
}

void add_network_memory(Document *document, const Study *devices, const SizedNetwork *network) {
    const Record *facts = network->facts;
    if (isnan(total_bytes(facts, WIDTH_FP32))) {
        return;
    }
    Table table = document_table(document, "memory", &(Column){"", "what", COLUMN_PROSE}, 1);
    for (Width width = 0; width < WIDTH_COUNT; width++) {
        table_add_column(&table, "", widths[width].name, COLUMN_NUMBER);
    }
    add_bytes_line(&table, "weights", facts, weight_bytes);
    add_bytes_line(&table, "live activations, at their peak", facts, peak_bytes);
    add_bytes_line(&table, "both", facts, total_bytes);
    for (size_t i = 0; i < devices->device_count; i++) {
        add_device_line(&table, &devices->devices[i], facts);
    }
    const char *batch = record_text(facts, NETWORK_BATCH);
    document_add(document, BLOCK_HEADING, "The memory of %s", network->name);
    document_add(document, BLOCK_PARAGRAPH,
                 "This is worked out from the tensors' sizes, for the inputs %s%s%s, and not "
                 "measured. A framework adds its own workspaces, and may reuse a tensor in place.",
                 record_text(facts, NETWORK_INPUTS), *batch ? " scaled to a batch of " : "", batch);
    if (*record_text(facts, NETWORK_PEAK_ELEMENTS)) {
        document_continue(document, " The peak falls at %s.",
                          record_text(facts, NETWORK_PEAK_ELEMENTS));
    }
    if (*at_least(facts)) {
        document_continue(document, " The sizes of %.0f tensors are unknown.",
                          record_number(facts, NETWORK_TENSORS_UNSIZED));
    }
    document_add_table(document, &table);
    tell_edge_tpu(document, facts);
}
