#include "results/accuracy_facts.h"

#include "core/case.h"
#include "support/text.h"

#include <math.h>
#include <string.h>

const ConversionFacts conversion_facts[CONVERSION_COUNT] = {
    {"rounded", "rounded_error", "rounded_nonfinite", "rounded_top_class", "rounded_rows_changed"},
    {"kept", "kept_error", "kept_nonfinite", "kept_top_class", "kept_rows_changed"}};

const NodeFindingKind finding_kinds[NODE_FINDING_COUNT] = {
    [NODE_FINE] = {"", ""},
    [NODE_OVERFLOWS] = {"overflow", "overflows: its output reaches %s"},
    [NODE_SUM_OVERFLOWS] = {"sum_overflow", "overflows inside: a sum reaches %s"},
    [NODE_READS_LARGE] = {"operand_overflow",
                          "has a weight, constant or input of %s, which overflows"},
    [NODE_UNDERFLOWS] = {"underflow", "underflows: its output is as small as %s"},
    [NODE_READS_SMALL] = {"operand_underflow",
                          "has a weight, constant or input of %s, which underflows"},
    [NODE_LOSES_VARIANCE] = {"variance_underflow", "takes the root of %s, which underflows"},
    [NODE_MAGNIFIES] = {"magnifies", "magnifies rounding, to a relative error of %s"},
    [NODE_CARRIES] = {"carries", "makes or reads values that must stay in fp32"},
    [NODE_SATURATES] = {"harmless_overflow",
                        "reaches %s, but on this sample the nodes after it absorb the overflow"},
    [NODE_IS_NEAR] = {"near_overflow", "reaches %s, over half of fp16's range"},
    [NODE_LOSES_EPSILON] =
        {"harmless_underflow",
         "has an epsilon of %s, which fp16 makes 0; this sample does not need it"},
    [NODE_MASKS] = {"mask", "has a constant or input of %s, such as a mask, whose overflow does no "
                            "harm on this sample"},
};

static const char no_sample[] = "generated";

void layer_operands_print(const char *network, const char *sample, char *text, size_t size) {
    const char *hash = strrchr(network, '#');
    text_format(text, size, "weights%.*s,%s", 1 + HASH_DIGITS, hash ? hash : "",
                sample ? sample : no_sample);
}

const char *layer_operands_sample(const char *operands) {
    const char *comma = strchr(operands, ',');
    const char *sample = comma ? comma + 1 : "";
    return strcmp(sample, no_sample) == 0 ? NULL : sample;
}

NodeFinding record_finding(const FactRecord *range) {
    const char *name = record_text(range, RANGE_FINDING);
    for (NodeFinding finding = 0; finding < NODE_FINDING_COUNT; finding++) {
        if (strcmp(name, finding_kinds[finding].name) == 0) {
            return finding;
        }
    }
    return NODE_FINE;
}

bool accuracy_ran(const FactRecord *head) {
    return !isnan(record_number(head, ACCURACY_NODES));
}

OutputStatus record_output_status(const FactRecord *output, Conversion conversion) {
    const ConversionFacts *names = &conversion_facts[conversion];
    return output_status_of(record_number(output, names->error),
                            record_number(output, names->nonfinite),
                            record_number(output, names->rows_changed));
}

// Below zero where it was not compared.
static double distance_of(const FactRecord *output, Conversion conversion) {
    return record_number(output, conversion_facts[conversion].nonfinite) > 0
               ? INFINITY
               : fmax(-1, record_number(output, conversion_facts[conversion].error));
}

static int output_compare(const FactRecord *a, const FactRecord *b, Conversion conversion) {
    const int order =
        order_of(record_output_status(a, conversion), record_output_status(b, conversion));
    return order != 0 ? order : order_of(distance_of(a, conversion), distance_of(b, conversion));
}

ConversionResult conversion_result(const FactList *facts, const FactRecord *head,
                                   Conversion conversion) {
    ConversionResult result = {.worst = NULL};
    do {
        result.emulation = facts_next_with(facts, head, TOPIC_EMULATION, result.emulation);
    } while (result.emulation &&
             strcmp(result.emulation->item, conversion_facts[conversion].name) != 0);
    for (const FactRecord *output = NULL;
         (output = facts_next_with(facts, head, TOPIC_OUTPUT, output));) {
        result.worst = output_compare(output, result.worst, conversion) > 0 ? output : result.worst;
    }
    result.error = record_number(result.worst, conversion_facts[conversion].error);
    result.output_status = *record_text(result.emulation, EMULATION_FAILURE)
                               ? OUTPUT_STATUS_BREAKS
                               : record_output_status(result.worst, conversion);
    return result;
}

static bool has_list(const FactRecord *head) {
    return record_number(head, ACCURACY_KEPT) > 0;
}

// What remains with the keep list applied, if there is one.
static OutputStatus output_status_left(const FactList *facts, const FactRecord *head) {
    return conversion_result(facts, head, has_list(head) ? CONVERSION_KEPT : CONVERSION_ROUNDED)
        .output_status;
}

bool accuracy_has_cautions(const FactList *facts, const FactRecord *head) {
    for (const FactRecord *node = NULL; (node = facts_next_with(facts, head, TOPIC_RANGE, node));) {
        if (record_finding(node) >= NODE_SATURATES && record_finding(node) <= NODE_LOSES_EPSILON) {
            return true;
        }
    }
    return false;
}

static bool says_less(const FactList *facts, const FactRecord *a, const FactRecord *b) {
    const ConversionResult rounded[] = {conversion_result(facts, a, CONVERSION_ROUNDED),
                                        conversion_result(facts, b, CONVERSION_ROUNDED)};
    const bool hold = rounded[0].output_status == OUTPUT_STATUS_HOLDS;
    const int orders[] = {
        order_of(accuracy_ran(a), accuracy_ran(b)),
        order_of(rounded[0].output_status, rounded[1].output_status),
        order_of(output_status_left(facts, a), output_status_left(facts, b)),
        hold ? order_of(has_list(a), has_list(b)) : 0,
        hold ? order_of(accuracy_has_cautions(facts, a), accuracy_has_cautions(facts, b)) : 0,
        output_compare(rounded[0].worst, rounded[1].worst, CONVERSION_ROUNDED)};
    return first_order(orders, COUNT_OF(orders)) < 0;
}

const FactRecord *accuracy_of(const FactList *facts, const char *network) {
    const FactRecord *best = NULL;
    for (const FactRecord *head = NULL; (head = facts_next(facts, TOPIC_ACCURACY, head));) {
        if (subjects_are_one_file(head->subject, network) &&
            !(best && says_less(facts, head, best))) {
            best = head;
        }
    }
    return best;
}
