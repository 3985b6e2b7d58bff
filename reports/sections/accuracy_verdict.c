// The verdict on a network's accuracy. It claims no more than was checked.
#include "reports/keep_files.h"
#include "reports/sections/network_accuracy.h"
#include "reports/wording.h"

#include <math.h>
#include <string.h>

enum {
    MOST_CAUSES_TOLD = 3
};

typedef struct {
    Document *document;
    const FactList *facts;
    const Record *head;
} Telling;

static const Record *next_of(const Telling *telling, const char *topic, const Record *after) {
    return facts_next_with(telling->facts, telling->head, topic, after);
}

static const Record *emulation_of(const Telling *telling, Way way) {
    const Record *record = NULL;
    do {
        record = next_of(telling, TOPIC_EMULATION, record);
    } while (record && strcmp(record->item, way_facts[way].name) != 0);
    return record;
}

// NULL where none was compared.
static const Record *worst_output(const Telling *telling, Way way) {
    const Record *worst = NULL;
    double worst_rank = -1;
    for (const Record *output = NULL; (output = next_of(telling, TOPIC_OUTPUT, output));) {
        const double error = record_number(output, way_facts[way].error);
        const double rank = record_number(output, way_facts[way].nonfinite) > 0
                                ? INFINITY
                                : output_changes(output, way) + error;
        if (rank > worst_rank) {
            worst = output;
            worst_rank = rank;
        }
    }
    return worst;
}

static bool way_changes(const Telling *telling, Way way) {
    return *record_text(emulation_of(telling, way), EMULATION_FAILURE) ||
           output_changes(worst_output(telling, way), way);
}

// Ends a sentence that has said how the network was run.
static void continue_with_way(const Telling *telling, Way way) {
    Document *document = telling->document;
    const WayFacts *names = &way_facts[way];
    const char *failure = record_text(emulation_of(telling, way), EMULATION_FAILURE);
    const Record *output = worst_output(telling, way);
    if (*failure || !output) {
        document_continue(document, "%s.", *failure ? failure : "no output can be compared");
        return;
    }
    const bool is_one = !next_of(telling, TOPIC_OUTPUT, next_of(telling, TOPIC_OUTPUT, NULL));
    const char *name =
        is_one ? "the output" : pool_text(document->pool, "the worst output, %s,", output->item);
    if (record_number(output, names->nonfinite) > 0) {
        document_continue(document, "%s has Inf or NaN in %.0f of its %.0f values.", name,
                          record_number(output, names->nonfinite),
                          record_number(output, OUTPUT_ELEMENTS));
        return;
    }
    document_continue(document, "%s has an error of %s", name,
                      word_error(record_number(output, names->error)).text);
    const double rows = record_number(output, OUTPUT_ROWS);
    const double changed = record_number(output, names->rows_changed);
    if (changed > 0 && rows == 1) {
        document_continue(document, " and its top class changes from %.0f to %.0f",
                          record_number(output, OUTPUT_TOP), record_number(output, names->top));
    } else if (changed > 0) {
        document_continue(document, " and its top class changes in %.0f of %.0f rows", changed,
                          rows);
    } else if (changed == 0) {
        document_continue(document, " and the same top class");
    }
    document_continue(document, ".");
}

static void continue_with_drift(const Telling *telling, Way way) {
    const char *node = record_text(emulation_of(telling, way), EMULATION_DRIFT);
    if (*node) {
        document_continue(telling->document, " The error first passes %.0f%% at %s.",
                          100 * ACCURACY_TOLERANCE, node);
    }
}

// Tells the first few findings from `first` to `last`.
static void continue_with_findings(const Telling *telling, NodeFinding first, NodeFinding last) {
    Document *document = telling->document;
    size_t count = 0;
    for (NodeFinding finding = first; finding <= last; finding++) {
        for (const Record *node = NULL; (node = next_of(telling, TOPIC_RANGE, node));) {
            if (record_finding(node) == finding && count++ < MOST_CAUSES_TOLD) {
                document_continue(document, " The %s node %s %s.", record_text(node, RANGE_LARGEST),
                                  node->item, finding_text(document->pool, node));
            }
        }
    }
    if (count > MOST_CAUSES_TOLD) {
        document_continue(document, " The table of nodes has %zu more.", count - MOST_CAUSES_TOLD);
    }
}

static void add_keep_list(const Telling *telling) {
    Document *document = telling->document;
    const KeepCounts counts = keep_count(telling->facts, telling->head);
    const Word stem = keep_files_stem(telling->facts, telling->head);
    document_add(document, BLOCK_PARAGRAPH,
                 "Beside report.html the list is written as %s" KEEP_LIST_ENDING
                 ", for converters, and as %s" KEEP_SCRIPT_ENDING
                 ", which runs trtexec of TensorRT 8.4 to 10 with it.",
                 stem.text, stem.text);
    document_lead(document, "Keep %s in fp32.", word_count(counts.kept, "node").text);
    if (next_of(telling, TOPIC_OUTPUT, NULL)) {
        const bool changes = way_changes(telling, WAY_KEPT);
        document_continue(document, " %s",
                          changes ? "That is not enough: emulated with it, "
                          : worst_output(telling, WAY_KEPT)
                              ? "Emulated with it, the network gives its fp32 answer: "
                              : "With it, ");
        continue_with_way(telling, WAY_KEPT);
        if (changes) {
            continue_with_drift(telling, WAY_KEPT);
        }
    }
    if (counts.unnamed > 0) {
        document_continue(document, " For %s without a name, the list has the first output's.",
                          word_count(counts.unnamed, "node").text);
    }
    if (counts.beyond_flags > 0) {
        document_continue(
            document,
            " The script leaves out %s whose name trtexec cannot take%s; its comments "
            "say which to rename.",
            word_count(counts.beyond_flags, "node").text,
            counts.unlisted > 0 ? pool_text(document->pool, ", and the list %zu", counts.unlisted)
                                : "");
    }
}

// What the run on the sample did not see, as sentences; or "".
static const char *gaps_of(const Telling *telling) {
    Pool *pool = telling->document->pool;
    const Record *head = telling->head;
    const char *gaps = "";
    size_t uncompared = 0;
    size_t broken = 0;
    for (const Record *output = NULL; (output = next_of(telling, TOPIC_OUTPUT, output));) {
        uncompared += isnan(record_number(output, OUTPUT_ELEMENTS));
        broken += record_number(output, OUTPUT_NONFINITE_FP32) > 0;
    }
    if (broken > 0) {
        gaps =
            pool_text(pool, " Even in fp32 this sample gives Inf or NaN in %s, so it shows little.",
                      word_count(broken, "output").text);
    }
    if (record_number(head, ACCURACY_OPAQUE) > 0) {
        gaps = pool_text(
            pool, "%s Not checked: the values inside %s (%s).", gaps,
            word_count((size_t)fmin(1e9, record_number(head, ACCURACY_OPAQUE)), "node").text,
            record_text(head, ACCURACY_OPAQUE));
    }
    if (uncompared > 0) {
        gaps = pool_text(pool, "%s Not compared: %s of sequences, maps or text.", gaps,
                         word_count(uncompared, "output").text);
    }
    if (!next_of(telling, TOPIC_OUTPUT, NULL)) {
        gaps = pool_text(pool, "%s The whole network was not emulated: %s.", gaps,
                         record_text(head, ACCURACY_NOT_EMULATED));
    }
    return gaps;
}

static void add_sample_verdict(const Telling *telling, bool layers_fail) {
    Document *document = telling->document;
    const bool has_list = record_number(telling->head, ACCURACY_KEPT) > 0;
    const bool changes = way_changes(telling, WAY_ROUNDED);
    const char *gaps = gaps_of(telling);
    if (has_list || changes) {
        document_add(document, BLOCK_ALARM, "On this sample, fp16 %s.",
                     changes ? "changes the answer" : "is at risk");
        continue_with_findings(telling, NODE_OVERFLOWS, NODE_MAGNIFIES);
    } else {
        document_add(document, BLOCK_PARAGRAPH,
                     "%s: fp16's range does no harm to the %.0f nodes with real values.",
                     *gaps         ? "Only partly checked, with no alarm so far"
                     : layers_fail ? "No alarm on this sample where layers sum in fp32"
                                   : "No alarm on this sample",
                     record_number(telling->head, ACCURACY_NODES));
    }
    document_lead(document, "Accuracy.");
    if (next_of(telling, TOPIC_OUTPUT, NULL)) {
        document_continue(document, " With every node's output rounded to fp16 (an emulation), ");
        continue_with_way(telling, WAY_ROUNDED);
    }
    if (changes && !has_list) {
        document_continue(document,
                          " No range is at fault, and no keep list was found that helps.");
        continue_with_drift(telling, WAY_ROUNDED);
    } else if (!changes && record_number(worst_output(telling, WAY_ROUNDED),
                                         way_facts[WAY_ROUNDED].error) > ACCURACY_TOLERANCE) {
        document_continue(document, " That is more than usual: see whether your use can bear it.");
    }
    document_continue(document, "%s", gaps);
    if (record_number(telling->head, ACCURACY_WIDENED) == 1) {
        document_continue(document, " The file is in fp16 already, so the fp32 run has its rounded "
                                    "weights, and what that rounding cost is not known.");
    }
}

static void add_cautions(const Telling *telling) {
    for (const Record *node = NULL; (node = next_of(telling, TOPIC_RANGE, node));) {
        if (record_finding(node) >= NODE_SATURATES && record_finding(node) <= NODE_LOSES_EPSILON) {
            document_add(telling->document, BLOCK_PARAGRAPH, "Other inputs may fare worse.");
            document_lead(telling->document, "Close to the edge.");
            continue_with_findings(telling, NODE_SATURATES, NODE_LOSES_EPSILON);
            return;
        }
    }
}

static void add_unchecked_verdict(const Telling *telling) {
    Document *document = telling->document;
    const Record *head = telling->head;
    const bool has_list = record_number(head, ACCURACY_KEPT) > 0;
    document_add(document, has_list ? BLOCK_ALARM : BLOCK_PARAGRAPH,
                 "The activations, the sums inside normalisations and the network's outputs were "
                 "not checked, because %s. Those are where fp16 usually breaks.",
                 head ? record_text(head, ACCURACY_NOT_RUN) : "no analysis.csv came with the rows");
    document_lead(document, "Accuracy.");
    if (has_list) {
        continue_with_findings(telling, NODE_OVERFLOWS, NODE_MAGNIFIES);
    } else if (record_number(head, ACCURACY_WEIGHTS) > 0) {
        document_continue(
            document, " The layers' weights that were read fit its range, which proves little.");
    }
}

static bool is_bad(const Row *row) {
    return row->result.outcome.status != STATUS_OK ||
           row->result.accuracy.error > ACCURACY_TOLERANCE;
}

static void add_layer_verdict(const Telling *telling, const LayerErrors *errors, Source source) {
    Document *document = telling->document;
    size_t real = 0;
    size_t told = 0;
    for (size_t i = 0; i < errors->count; i++) {
        real += errors->all[i].is_real;
    }
    const double layers =
        fmax(record_number(telling->head, ACCURACY_LAYERS), (double)errors->count);
    document->modelled = source == SOURCE_MODELLED;
    document_add(document, BLOCK_PARAGRAPH, "Of %.0f, %zu ran on %s.", layers, errors->count,
                 real == errors->count ? "their real operands"
                 : real == 0           ? "their own weights and generated activations"
                                       : pool_text(document->pool,
                                                   "their own weights, %zu of them with "
                                                             "generated activations",
                                                   errors->count - real));
    document_lead(document, "Single layers.");
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const Row *row =
            errors->worst[precision] ? errors->worst[precision]->worst[precision] : NULL;
        if (!row || (precision == PRECISION_FP32 && !is_bad(row))) {
            continue;
        }
        const Status status = row->result.outcome.status;
        document_continue(document, "%s %s in %s", told++ ? "," : " Their worst error:",
                          status == STATUS_OK ? word_error(row->result.accuracy.error).text
                                              : status_names[status],
                          precisions[precision].name);
        if (is_bad(row)) {
            document_continue(document, " (%s)", row->subject.label);
        }
    }
    document_continue(document, "%s", told ? "." : "");
    document->modelled = false;
}

void add_accuracy_verdict(Document *document, const Study *study, const FactList *facts,
                          const char *network) {
    const Telling telling = {document, facts, accuracy_of(facts, network)};
    LayerErrors errors[SOURCE_COUNT];
    bool layers_fail = false;
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        errors[source] = layer_errors_of(document->pool, study, network, telling.head, source);
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            const LayerError *worst = errors[source].worst[precision];
            layers_fail |= worst && precisions[precision].sums == FORMAT_FP16 &&
                           is_bad(worst->worst[precision]);
        }
    }
    if (accuracy_ran(telling.head)) {
        add_sample_verdict(&telling, layers_fail);
    } else {
        add_unchecked_verdict(&telling);
    }
    if (record_number(telling.head, ACCURACY_KEPT) > 0) {
        add_keep_list(&telling);
    }
    if (accuracy_ran(telling.head)) {
        add_cautions(&telling);
    }
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        if (errors[source].count > 0) {
            add_layer_verdict(&telling, &errors[source], source);
        }
    }
}
