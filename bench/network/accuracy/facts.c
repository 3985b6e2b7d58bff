// What an inspection found, as facts for analysis.csv.
#include "network/accuracy/inspection.h"
#include "support/text.h"
#include "support/unicode.h"

// The keep list has a raw name on each line, so it takes only one that cleaning left unchanged.
void node_report_add_facts(FactList *facts, const char *subject, const Network *network,
                           size_t node, const NodeReport *report) {
    const Node *own = &network->nodes[node];
    facts_begin(facts, TOPIC_RANGE, subject, own->label);
    facts_add(facts, RANGE_LARGEST, report->largest, own->op_type);
    facts_add_number(facts, RANGE_SUM, report->sum);
    if (report->finding != NODE_FINE) {
        const NodeFindingKind *kind = &finding_kinds[report->finding];
        facts_add(facts, RANGE_FINDING, strchr(kind->sentence, '%') ? report->figure : NAN,
                  kind->name);
    }
    if (!report->keep) {
        return;
    }
    const size_t output = own->output_count > 0 ? own->outputs[0] : NO_INDEX;
    const char *name =
        own->name[0] || output == NO_INDEX ? own->name : network->tensors[output].name;
    const char *listed = strcmp(name, own->label) == 0 ? name : "";
    facts_add(facts, RANGE_KEEP, 1, own->name[0] ? listed : "");
    facts_add(facts, RANGE_OUTPUT, report->makes_only_reals, own->name[0] ? "" : listed);
}

static void add_counts(FactList *facts, const Network *network, const Inspection *inspection) {
    char operators[200] = "";
    char listed[sizeof operators] = "";
    size_t ran = 0;
    size_t opaque = 0;
    for (size_t i = 0; i < network->node_count; i++) {
        const NodeReport *node = &inspection->nodes[i];
        ran += node->ran;
        opaque += node->is_opaque;
        if (node->is_opaque && !text_has_word(listed, network->nodes[i].op_type)) {
            text_append(listed, sizeof listed, " %s", network->nodes[i].op_type);
            text_append(operators, sizeof operators, "%s%s", operators[0] ? ", " : "",
                        network->nodes[i].op_type);
        }
    }
    unicode_clean(operators);
    facts_add_number(facts, ACCURACY_NODES, (double)ran);
    facts_add(facts, ACCURACY_OPAQUE, (double)opaque, operators);
}

static void add_output(FactList *facts, const OutputReport *output) {
    facts_add_number(facts, OUTPUT_ELEMENTS, output->elements);
    facts_add_number(facts, OUTPUT_NONFINITE_FP32, output->nonfinite);
    facts_add_number(facts, OUTPUT_ZEROS_FP32, output->zeros);
    facts_add_number(facts, OUTPUT_WHOLE, output->is_whole && output->elements >= 0 ? 1 : NAN);
    facts_add_number(facts, OUTPUT_ROWS, output->rows);
    facts_add_number(facts, OUTPUT_TOP, output->top);
    for (Conversion conversion = 0; conversion < CONVERSION_SERIAL; conversion++) {
        const ConvertedOutput *own = &output->conversions[conversion];
        facts_add_number(facts, conversion_facts[conversion].error,
                         own->change.nonfinite > 0 ? NAN : own->change.error);
        facts_add_number(facts, conversion_facts[conversion].nonfinite, own->change.nonfinite);
        facts_add_number(facts, conversion_facts[conversion].top, own->top);
        facts_add_number(facts, conversion_facts[conversion].rows_changed, own->rows_changed);
    }
}

static void add_emulation(FactList *facts, const char *subject, const Network *network,
                          const Inspection *inspection) {
    const Onnx__GraphProto *graph = onnx_model(network)->graph;
    for (size_t i = 0; i < graph->n_output; i++) {
        char name[MOST_NAME_BYTES];
        text_copy(name, sizeof name, graph->output[i]->name);
        unicode_clean(name);
        facts_begin(facts, TOPIC_OUTPUT, subject, name);
        add_output(facts, &inspection->outputs[i]);
    }
    for (Conversion conversion = 0; conversion < CONVERSION_SERIAL; conversion++) {
        const ConversionReport *own = &inspection->conversions[conversion];
        facts_begin(facts, TOPIC_EMULATION, subject, conversion_facts[conversion].name);
        facts_add_text(facts, EMULATION_FAILURE,
                       own->failure.status == STATUS_OK ? "" : own->failure.message);
        facts_add_text(facts, EMULATION_DRIFT,
                       own->drift == NO_INDEX ? "" : network->nodes[own->drift].label);
    }
}

void inspection_add_facts(FactList *facts, const char *subject, const Network *network,
                          const Inspection *inspection) {
    const Onnx__GraphProto *graph = onnx_model(network)->graph;
    size_t changed = inspection->conversions[CONVERSION_ROUNDED].failure.status != STATUS_OK;
    for (size_t i = 0; inspection->has_outputs && i < graph->n_output; i++) {
        changed +=
            converted_output_status(&inspection->outputs[i].conversions[CONVERSION_ROUNDED]) !=
            OUTPUT_STATUS_HOLDS;
    }
    add_counts(facts, network, inspection);
    if (inspection->has_outputs) {
        facts_add_number(facts, ACCURACY_CHANGED, (double)changed);
        add_emulation(facts, subject, network, inspection);
    } else {
        facts_add_text(facts, ACCURACY_NOT_EMULATED, inspection->failure.message);
    }
}
