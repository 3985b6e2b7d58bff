// The verdict on a network's accuracy. It claims no more than was checked.
#include "reports/sections/network.h"

#include "reports/folder/keep_files.h"

enum {
    MOST_CAUSES_NAMED = 3
};

typedef struct {
    Document *document;
    const FactList *facts;
    const FactRecord *head;
} AccuracyWriter;

static const FactRecord *next_of(const AccuracyWriter *writer, const char *topic,
                                 const FactRecord *after) {
    return facts_next_with(writer->facts, writer->head, topic, after);
}

static ConversionResult result_of(const AccuracyWriter *writer, Conversion conversion) {
    return conversion_result(writer->facts, writer->head, conversion);
}

static const char *error_text(Arena *arena, double error) {
    return error > ACCURACY_TOLERANCE ? arena_text(arena, "%s%%", word_figure(100 * error).text)
                                      : arena_text(arena, "%s", word_error(error).text);
}

// Its error is then absolute. A detector that finds nothing gives such an output, or an empty one.
static bool is_blank(const FactRecord *output) {
    return record_number(output, OUTPUT_ZEROS_FP32) == record_number(output, OUTPUT_ELEMENTS);
}

static bool is_whole(const FactRecord *output) {
    return record_number(output, OUTPUT_WHOLE) == 1;
}

// What became of the worst output, as a clause.
static const char *conversion_text(const AccuracyWriter *writer, Conversion conversion) {
    Arena *arena = writer->document->arena;
    const ConversionFacts *names = &conversion_facts[conversion];
    const ConversionResult result = result_of(writer, conversion);
    const char *failure = record_text(result.emulation, EMULATION_FAILURE);
    const FactRecord *output = result.worst;
    if (*failure || !output) {
        return *failure ? failure : "no output can be compared";
    }
    const bool is_one = !next_of(writer, TOPIC_OUTPUT, next_of(writer, TOPIC_OUTPUT, NULL));
    const char *name =
        is_one ? "the output" : arena_text(arena, "the worst output, %s,", output->item);
    const double elements = record_number(output, OUTPUT_ELEMENTS);
    if (record_number(output, names->nonfinite) > 0) {
        return arena_text(arena, "%s has Inf or NaN in %.0f of its %.0f values", name,
                          record_number(output, names->nonfinite), elements);
    }
    if (is_blank(output) && elements > 0 && result.error > 0) {
        return arena_text(arena, "%s has a norm of %s, where fp32 gives only zeros", name,
                          magnitude_text(arena, result.error));
    }
    if (is_whole(output) && elements > 0) {
        return arena_text(arena, "%s is of whole numbers, and differs in %.0f of %.0f", name,
                          result.error * elements, elements);
    }
    const double rows = record_number(output, OUTPUT_ROWS);
    const double changed = record_number(output, names->rows_changed);
    const char *error = error_text(arena, result.error);
    if (changed > 0 && rows == 1) {
        return arena_text(
            arena, "%s has an error of %s and its top class changes from %.0f to %.0f", name, error,
            record_number(output, OUTPUT_TOP), record_number(output, names->top));
    }
    if (changed > 0) {
        return arena_text(arena,
                          "%s has an error of %s and its top class changes in %.0f of %.0f rows",
                          name, error, changed, rows);
    }
    return arena_text(arena,
                      changed == 0 ? "%s has an error of %s and the same top class"
                                   : "%s has an error of %s",
                      name, error);
}

static void continue_with_drift(const AccuracyWriter *writer, Conversion conversion) {
    const char *node = record_text(result_of(writer, conversion).emulation, EMULATION_DRIFT);
    if (*node) {
        document_continue(writer->document, " The error first passes %.0f%% at %s.",
                          100 * ACCURACY_TOLERANCE, node);
    }
}

// With the first few findings from `first` to `last`.
static void continue_with_findings(const AccuracyWriter *writer, NodeFinding first,
                                   NodeFinding last) {
    Document *document = writer->document;
    size_t count = 0;
    for (NodeFinding finding = first; finding <= last; finding++) {
        for (const FactRecord *node = NULL; (node = next_of(writer, TOPIC_RANGE, node));) {
            if (record_finding(node) == finding && count++ < MOST_CAUSES_NAMED) {
                document_continue(document, " The %s node %s %s.", record_text(node, RANGE_LARGEST),
                                  node->item, finding_text(document->arena, node));
            }
        }
    }
    if (count > MOST_CAUSES_NAMED) {
        document_continue(document, " The table of nodes has %zu more.", count - MOST_CAUSES_NAMED);
    }
}

// Only an error within the tolerance earns the fp32 answer; a class alone is reported as a class.
static void continue_with_kept_conversion(const AccuracyWriter *writer) {
    const ConversionResult kept = result_of(writer, CONVERSION_KEPT);
    const bool has_class =
        record_number(kept.worst, conversion_facts[CONVERSION_KEPT].rows_changed) == 0;
    const char *opening = "That is not enough: emulated with it,";
    if (kept.output_status == OUTPUT_STATUS_HOLDS) {
        opening = kept.worst ? "Emulated with it, the network gives its fp32 answer:" : "With it,";
    } else if (kept.output_status == OUTPUT_STATUS_DRIFTS && has_class) {
        opening = "Emulated with it, the network gives its fp32 class, but not its fp32 values:";
    }
    document_continue(writer->document, " %s %s.", opening,
                      conversion_text(writer, CONVERSION_KEPT));
    if (kept.output_status != OUTPUT_STATUS_HOLDS) {
        continue_with_drift(writer, CONVERSION_KEPT);
    }
}

static void add_keep_list(const AccuracyWriter *writer) {
    Document *document = writer->document;
    const KeepCounts counts = keep_count(writer->facts, writer->head);
    if (counts.kept == 0) {
        return;
    }
    const Word stem = keep_files_stem(writer->facts, writer->head);
    document_add(document, BLOCK_PARAGRAPH,
                 "The output folder has the list as %s" KEEP_LIST_ENDING
                 ", for converters, and as %s" KEEP_SCRIPT_ENDING
                 ", which runs trtexec of TensorRT 8.4 to 10 with it.",
                 stem.text, stem.text);
    document_lead(document, "Keep %s in fp32.", word_count(counts.kept, "node").text);
    if (counts.for_others < counts.kept && next_of(writer, TOPIC_OUTPUT, NULL)) {
        continue_with_kept_conversion(writer);
    }
    if (counts.for_others > 0) {
        document_continue(document,
                          " The list has %s for the other samples, which this one was not "
                          "emulated with.",
                          word_count(counts.for_others, "node").text);
    }
    if (counts.unnamed > 0) {
        document_continue(document,
                          " For %s without a name, the list has the first output's: a converter "
                          "finds such a node only once you have given it that name.",
                          word_count(counts.unnamed, "node").text);
    }
    if (counts.beyond_flags > 0) {
        document_continue(document,
                          " The script leaves out %s whose name trtexec cannot take; its comments "
                          "say which to rename.",
                          word_count(counts.beyond_flags, "node").text);
    }
    if (counts.unlisted > 0) {
        document_continue(document,
                          " The list lacks %zu of those too, whose name is too long or "
                          "not one line of text.",
                          counts.unlisted);
    }
}

// What the run on the sample did not see, as sentences; or "".
static const char *gaps_of(const AccuracyWriter *writer) {
    Arena *arena = writer->document->arena;
    const FactRecord *head = writer->head;
    const char *gaps = "";
    size_t uncompared = 0;
    size_t broken = 0;
    bool all_blank = next_of(writer, TOPIC_OUTPUT, NULL) != NULL;
    for (const FactRecord *output = NULL; (output = next_of(writer, TOPIC_OUTPUT, output));) {
        uncompared += isnan(record_number(output, OUTPUT_ELEMENTS));
        broken += record_number(output, OUTPUT_NONFINITE_FP32) > 0;
        all_blank &= is_blank(output);
    }
    if (all_blank) {
        gaps = " In fp32 this sample gives nothing but zeros, so it shows little.";
    }
    if (broken > 0) {
        gaps = arena_text(arena,
                          " Even in fp32 this sample gives Inf or NaN in %s, so it shows little.",
                          word_count(broken, "output").text);
    }
    if (record_number(head, ACCURACY_OPAQUE) > 0) {
        gaps = arena_text(
            arena, "%s Not checked: the values inside %s (%s).", gaps,
            word_count((size_t)fmin(1e9, record_number(head, ACCURACY_OPAQUE)), "node").text,
            record_text(head, ACCURACY_OPAQUE));
    }
    if (uncompared > 0) {
        gaps = arena_text(arena, "%s Not compared: %s of sequences, maps or text.", gaps,
                          word_count(uncompared, "output").text);
    }
    if (!next_of(writer, TOPIC_OUTPUT, NULL)) {
        gaps = arena_text(arena, "%s The whole network was not emulated: %s.", gaps,
                          record_text(head, ACCURACY_NOT_EMULATED));
    }
    return gaps;
}

// The emulation sums in fp32, so only the single layers show what an fp16 accumulator does.
static void add_no_alarm(const AccuracyWriter *writer, const LayerErrors *errors, bool has_gaps) {
    Document *document = writer->document;
    const double layers = record_number(writer->head, ACCURACY_LAYERS);
    const LayerErrors *measured = &errors[SOURCE_MEASURED];
    const LayerErrors *modelled = &errors[SOURCE_MODELLED];
    const size_t summed = max_size(measured->summed_in_fp16, modelled->summed_in_fp16);
    const bool any_is_bad = measured->any_is_bad || modelled->any_is_bad;
    const bool all_summed = (double)summed >= layers;
    const char *opening =
        all_summed ? "No alarm on this sample" : "No alarm on this sample where layers sum in fp32";
    if (has_gaps) {
        opening = any_is_bad ? "Only partly checked, and a single layer fares badly (below)"
                             : "Only partly checked, with no alarm so far";
    } else if (any_is_bad) {
        opening = "A single layer fares badly (below), though on this sample the outputs hold "
                  "where layers sum in fp32";
    }
    document_add(document, BLOCK_PARAGRAPH,
                 "%s: fp16's range does no harm to the %.0f nodes with real values.", opening,
                 record_number(writer->head, ACCURACY_NODES));
    if (!all_summed) {
        document_continue(document,
                          " Sums in fp16 were tried in full, on real operands, in %zu of the "
                          "%.0f layers.",
                          summed, layers);
    }
}

// No one order says which sample is worst in every respect, so one that changes more is named too.
static void continue_with_other_samples(const AccuracyWriter *writer) {
    const char *sample = record_text(writer->head, ACCURACY_SAMPLE);
    const ConversionResult own = result_of(writer, CONVERSION_ROUNDED);
    AccuracyWriter other = {writer->document, writer->facts, NULL};
    AccuracyWriter furthest = other;
    double most = fmax(own.error, ACCURACY_TOLERANCE);
    bool is_alone = true;
    while ((other.head = facts_next(writer->facts, TOPIC_ACCURACY, other.head))) {
        if (accuracy_ran(other.head) &&
            subjects_are_one_file(other.head->subject, writer->head->subject) &&
            operands_compare(record_text(other.head, ACCURACY_SAMPLE), sample) != 0) {
            const double error = result_of(&other, CONVERSION_ROUNDED).error;
            is_alone = false;
            furthest = error > most ? other : furthest;
            most = fmax(most, error);
        }
    }
    if (!is_alone) {
        document_continue(writer->document, " The sample is %s, the worst of several.",
                          operands_in_brief(sample).text);
    }
    if (furthest.head && own.output_status != OUTPUT_STATUS_BREAKS) {
        document_continue(writer->document, " On %s, without the keep list, %s.",
                          operands_in_brief(record_text(furthest.head, ACCURACY_SAMPLE)).text,
                          conversion_text(&furthest, CONVERSION_ROUNDED));
    }
}

static void add_sample_verdict(const AccuracyWriter *writer, const LayerErrors *errors) {
    Document *document = writer->document;
    const bool has_list = record_number(writer->head, ACCURACY_KEPT) > 0;
    const ConversionResult rounded = result_of(writer, CONVERSION_ROUNDED);
    const char *gaps = gaps_of(writer);
    if (rounded.output_status == OUTPUT_STATUS_BREAKS) {
        document_add(document, BLOCK_ALARM, "On this sample, fp16 changes the answer.");
    } else if (rounded.output_status == OUTPUT_STATUS_DRIFTS &&
               (is_blank(rounded.worst) || is_whole(rounded.worst))) {
        document_add(document, BLOCK_ALARM, "On this sample, fp16 changes the output.");
    } else if (rounded.output_status == OUTPUT_STATUS_DRIFTS) {
        document_add(document, BLOCK_ALARM, "On this sample, fp16 changes the output by %s.",
                     error_text(document->arena, rounded.error));
    } else if (has_list) {
        document_add(document, BLOCK_ALARM, "On this sample, fp16 is at risk.");
    } else {
        add_no_alarm(writer, errors, *gaps);
    }
    document_lead(document, "Accuracy.");
    continue_with_findings(writer, NODE_OVERFLOWS, NODE_MAGNIFIES);
    if (next_of(writer, TOPIC_OUTPUT, NULL)) {
        document_continue(document, " With every node's output rounded to fp16 (an emulation), %s.",
                          conversion_text(writer, CONVERSION_ROUNDED));
    }
    if (rounded.output_status != OUTPUT_STATUS_HOLDS && !has_list) {
        continue_with_drift(writer, CONVERSION_ROUNDED);
        document_continue(document, " No range is at fault, and no keep list was found that helps: "
                                    "see whether your use can bear it.");
    }
    continue_with_other_samples(writer);
    document_continue(document, "%s", gaps);
    if (record_number(writer->head, ACCURACY_WIDENED) == 1) {
        document_continue(document, " The file is in fp16 already, so the fp32 run has its rounded "
                                    "weights, and what that rounding cost is not known.");
    }
}

static void add_cautions(const AccuracyWriter *writer) {
    if (accuracy_has_cautions(writer->facts, writer->head)) {
        document_add(writer->document, BLOCK_PARAGRAPH, "Other inputs may fare worse.");
        document_lead(writer->document, "Close to the edge.");
        continue_with_findings(writer, NODE_SATURATES, NODE_LOSES_EPSILON);
    }
}

static void add_unchecked_verdict(const AccuracyWriter *writer) {
    Document *document = writer->document;
    const FactRecord *head = writer->head;
    const bool has_list = record_number(head, ACCURACY_KEPT) > 0;
    document_add(document, has_list ? BLOCK_ALARM : BLOCK_PARAGRAPH,
                 "%s. The activations, the sums inside normalisations and the network's outputs "
                 "were not checked, because %s. Those are where fp16 usually breaks.",
                 has_list ? "At risk, by the weights alone" : "Not known",
                 head ? record_text(head, ACCURACY_NOT_RUN) : "no analysis.csv came with the rows");
    document_lead(document, "Accuracy.");
    if (has_list) {
        continue_with_findings(writer, NODE_OVERFLOWS, NODE_MAGNIFIES);
    } else if (record_number(head, ACCURACY_WEIGHTS) > 0) {
        document_continue(
            document, " The layers' weights that were read fit fp16's range, which proves little.");
    }
}

void add_accuracy_verdict(Document *document, const Analysis *analysis, const FactList *facts,
                          const char *network) {
    const AccuracyWriter writer = {document, facts, accuracy_of(facts, network)};
    LayerErrors errors[SOURCE_COUNT];
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        errors[source] = layer_errors_of(document->arena, analysis, network, writer.head, source);
    }
    if (accuracy_ran(writer.head)) {
        add_sample_verdict(&writer, errors);
    } else {
        add_unchecked_verdict(&writer);
    }
    const char *unchecked =
        format_list(document->arena, precisions_beyond_fp16(analysis->precisions));
    if (*unchecked) {
        document_continue(document,
                          " All of this is about fp16: the whole network was not checked in %s.",
                          unchecked);
    }
    if (writer.head) {
        add_keep_list(&writer);
    }
    if (accuracy_ran(writer.head)) {
        add_cautions(&writer);
    }
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        if (errors[source].count > 0) {
            add_layer_verdict(document, writer.head, &errors[source], source);
        }
    }
}
