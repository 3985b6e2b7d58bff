// Whether a file was written, what in it is in fp32 and why, and what it saves and costs.
#include "reports/sections/conversion/conversion.h"

enum {
    MOST_KEPT_SHOWN = 8,
    MOST_OPERATORS_SHOWN = 6,
    NAME_COLUMNS = 60
};

typedef struct {
    Document *document;
    Arena *arena;
    const FactList *facts;
    const FactRecord *record, *head;
    AccuracySummary accuracy;
    const char *format;
} Outcome;

static size_t count_of(const FactRecord *record, const char *name) {
    const double number = record_number(record, name);
    return number > 0 && number < 0x1p63 ? (size_t)number : 0;
}

// Rounded down, so that 100% means all.
static const char *percentage(Arena *arena, double share) {
    return arena_text(arena, "%g%%", floor(1000 * share + 1e-9) / 10);
}

static void add_without_keeping(const Outcome *outcome) {
    const AccuracySummary *accuracy = &outcome->accuracy;
    if (accuracy->verdict == ACCURACY_BROKEN) {
        document_continue(outcome->document, " With every node in %s, its answer would change.",
                          outcome->format);
    } else if (accuracy->verdict == ACCURACY_DRIFTS) {
        document_continue(outcome->document, " With every node in %s, the error would be %s.",
                          outcome->format, word_error(accuracy->error).text);
    }
}

static void add_gaps_of_check(const Outcome *outcome) {
    if (count_of(outcome->head, ACCURACY_OPAQUE) > 0) {
        document_add(outcome->document, BLOCK_NOTE,
                     "The values inside these operators were not seen: %s.",
                     record_text(outcome->head, ACCURACY_OPAQUE));
    }
    if (outcome->accuracy.samples == 1) {
        document_add(outcome->document, BLOCK_NOTE,
                     "One sample says little about other inputs. Give --sample a folder of varied "
                     "ones, with the longest and the most extreme that you expect.");
    }
}

static void add_certificate(const Outcome *outcome) {
    const double error = record_number(outcome->record, CONVERTED_ERROR);
    document_add(
        outcome->document, BLOCK_PARAGRAPH,
        "%s was read back and run on %s, with %s arithmetic emulated. Its largest relative "
        "error is %s, within the tolerance of %g.",
        record_text(outcome->record, CONVERTED_FILE),
        word_count(outcome->accuracy.samples, "sample").text, outcome->format,
        error == 0 ? "0" : word_error(error).text, accuracy_tolerance(outcome->head));
    if (count_of(outcome->record, CONVERTED_HALF_NODES) > 0) {
        document_lead(outcome->document, "Yes.");
    } else {
        document_lead(outcome->document,
                      "Yes, but it gains nothing: every node had to stay in fp32.");
    }
    add_without_keeping(outcome);
}

static void add_shares(const Outcome *outcome) {
    Arena *arena = outcome->arena;
    const FactRecord *record = outcome->record;
    const double flops = record_number(outcome->head, ACCURACY_HALF_SHARE);
    const double bytes = record_number(record, CONVERTED_FILE);
    const double before = record_number(record, CONVERTED_ORIGINAL_BYTES);
    PhraseList parts = {0};
    if (!isnan(flops)) {
        phrases_add(arena, &parts, "%s of the FLOPs of convolutions and matrix products",
                    percentage(arena, flops));
    }
    if (count_of(record, CONVERTED_WEIGHTS) > 0) {
        phrases_add(arena, &parts, "%s of the weights' fp32 bytes",
                    percentage(arena, record_number(record, CONVERTED_HALF_WEIGHTS) /
                                          record_number(record, CONVERTED_WEIGHTS)));
    }
    phrases_add(arena, &parts, "%zu of the %zu nodes that compute",
                count_of(record, CONVERTED_HALF_NODES), count_of(record, CONVERTED_NODES));
    document_add(outcome->document, BLOCK_ITEM, "%s. Inputs and outputs keep their types.",
                 phrases_text(arena, parts));
    document_lead(outcome->document, "In %s:", outcome->format);
    document_add(outcome->document, BLOCK_ITEM, "%s, which is %.2f times the original's %s.",
                 word_bytes(bytes).text, bytes / before, word_bytes(before).text);
    document_lead(outcome->document, "Size:");
    if (*record_text(record, CONVERTED_DATA)) {
        document_continue(outcome->document, " The weights are in %s, which must stay beside it.",
                          record_text(record, CONVERTED_DATA));
    }
}

static void add_casts(const Outcome *outcome) {
    Document *document = outcome->document;
    const FactRecord *record = outcome->record;
    const double moved = record_number(record, CONVERTED_CAST_BYTES);
    const double saved = record_number(record, CONVERTED_SAVED_BYTES);
    const char *bound = count_of(record, CONVERTED_UNSIZED) > 0 ? "at least " : "";
    document_add(
        document, BLOCK_ITEM,
        "%zu added. They read and write %s%s in an inference, and %s saves the other nodes "
        "%s%s (counted at the first sample's sizes, with no node fused).",
        count_of(record, CONVERTED_CASTS), bound, word_bytes(moved).text, outcome->format, bound,
        word_bytes(saved).text);
    document_lead(document, "Casts:");
    if (moved > saved) {
        document_continue(document, " So where memory limits the speed, this file may be slower "
                                    "than the original.");
    }
    if (count_of(record, CONVERTED_CONSTANT_CASTS) > 0) {
        document_continue(document,
                          " Weights that both types share have %s more, which a runtime "
                          "can work out once.",
                          word_count(count_of(record, CONVERTED_CONSTANT_CASTS), "cast").text);
    }
}

static void add_changes_of_form(const Outcome *outcome) {
    const FactRecord *record = outcome->record;
    if (count_of(record, CONVERTED_OPSET) != count_of(record, CONVERTED_ORIGINAL_OPSET)) {
        document_add(outcome->document, BLOCK_ITEM, "raised from %zu to %zu, which %s needs here.",
                     count_of(record, CONVERTED_ORIGINAL_OPSET), count_of(record, CONVERTED_OPSET),
                     outcome->format);
        document_lead(outcome->document, "Operator set:");
    }
    if (count_of(record, CONVERTED_DROPPED_INPUTS) > 0) {
        document_add(outcome->document, BLOCK_ITEM,
                     "the original lists its %s as inputs too, and this file does not.",
                     word_count(count_of(record, CONVERTED_DROPPED_INPUTS), "weight").text);
        document_lead(outcome->document, "Inputs:");
    }
}

static void add_load(const Outcome *outcome) {
    const char *version = record_text(outcome->head, ACCURACY_RUNTIME);
    const char *words = record_text(outcome->record, CONVERTED_LOAD);
    Document *document = outcome->document;
    switch (count_of(outcome->record, CONVERTED_LOAD)) {
    case LOAD_WORKS:
        document_add(document, BLOCK_ITEM, "the CPU provider of version %s loads it.", version);
        break;
    case LOAD_ONLY_UNOPTIMISED:
        document_add(
            document, BLOCK_ITEM,
            "the CPU provider of version %s loads it only with graph_optimization_level set "
            "to ORT_DISABLE_ALL. Otherwise it says: %s.",
            version, words);
        break;
    case LOAD_FAILS:
        document_add(document, BLOCK_ITEM,
                     "the CPU provider of version %s cannot load it, and says: %s.", version,
                     words);
        break;
    default:
        document_add(document, BLOCK_ITEM, "loading was not tried, as the file is over 2 GB.");
    }
    document_lead(document, "ONNX Runtime:");
}

// The causes come first, and the nodes that only go with them last.
static void add_kept(const Outcome *outcome) {
    const size_t kept = outcome->accuracy.kept;
    size_t shown = 0;
    document_add(outcome->document, BLOCK_PARAGRAPH, "%s", kept > 0 ? "" : "no node had to be.");
    document_lead(outcome->document, "Kept in fp32:");
    if (kept > MOST_KEPT_SHOWN) {
        document_continue(outcome->document,
                          "%zu nodes, which the keep list has. The first %d:", kept,
                          MOST_KEPT_SHOWN);
    } else if (kept > 0) {
        document_continue(outcome->document, "%s.", word_count(kept, "node").text);
    }
    for (NodeFinding finding = 0; finding < NODE_FINDING_COUNT; finding++) {
        for (const FactRecord *node = NULL;
             shown < MOST_KEPT_SHOWN &&
             (node = facts_next_with(outcome->facts, outcome->head, TOPIC_RANGE, node));) {
            if (record_number(node, RANGE_KEEP) == 1 && record_finding(node) == finding) {
                document_add(outcome->document, BLOCK_ITEM, "%s (%s) %s.",
                             shorten(outcome->arena, node->item, NAME_COLUMNS),
                             record_text(node, RANGE_LARGEST), finding_text(outcome->arena, node));
                shown++;
            }
        }
    }
}

static void add_unconverted(const Outcome *outcome) {
    static const struct {
        const char *fact, *cause;
    } causes[] = {
        {UNCONVERTED_LACKS_FORMAT, "ONNX does not have them in this format at this operator set"},
        {UNCONVERTED_GENERATES, "few runtimes can make their values in half"},
        {UNCONVERTED_FOREIGN, "their types are not known here"},
        {UNCONVERTED_UNTYPED, "the file does not say what type their inputs have"},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        PhraseList operators = {0};
        size_t count = 0;
        for (const FactRecord *each = NULL;
             (each = facts_next_with(outcome->facts, outcome->record, TOPIC_UNCONVERTED, each));) {
            if (count_of(each, causes[i].fact) > 0 && count++ < MOST_OPERATORS_SHOWN) {
                phrases_add(outcome->arena, &operators, "%zu %s", count_of(each, causes[i].fact),
                            each->item);
            }
        }
        if (count > MOST_OPERATORS_SHOWN) {
            phrases_add(outcome->arena, &operators, "other");
        }
        if (count > 0) {
            document_add(outcome->document, BLOCK_PARAGRAPH, "%s nodes, as %s.",
                         phrases_text(outcome->arena, operators), causes[i].cause);
            document_lead(outcome->document, "Also in fp32:");
        }
    }
}

void add_conversion_answer(Document *document, BlockKind kind, const FactList *facts,
                           const FactRecord *record) {
    const FactRecord *head = conversion_accuracy(facts, record);
    const Outcome outcome = {document,
                             document->arena,
                             facts,
                             record,
                             head,
                             accuracy_summary(facts, head),
                             formats[accuracy_format(head)].name};
    document_add(
        document, kind, "Can %s run in %s?",
        shorten(document->arena, network_file_name(document->arena, record->subject), NAME_COLUMNS),
        outcome.format);
    if (!*record_text(record, CONVERTED_FILE)) {
        document_add(document, BLOCK_ALARM, "%s.", record_text(record, CONVERTED_REFUSAL));
        document_lead(document, "No network was written:");
        return;
    }
    add_certificate(&outcome);
    add_shares(&outcome);
    add_casts(&outcome);
    add_changes_of_form(&outcome);
    add_load(&outcome);
    add_kept(&outcome);
    add_unconverted(&outcome);
    add_gaps_of_check(&outcome);
}
