#include "results/accuracy_facts.h"

#include <math.h>
#include <string.h>

const WayFacts way_facts[WAY_COUNT] = {
    {"rounded", "rounded_error", "rounded_nonfinite", "rounded_top_class", "rounded_rows_changed"},
    {"kept", "kept_error", "kept_nonfinite", "kept_top_class", "kept_rows_changed"}};

const NodeFindingKind finding_kinds[NODE_FINDING_COUNT] = {
    [NODE_FINE] = {"", "", NULL},
    [NODE_OVERFLOWS] = {"overflow", "overflows: its output reaches ", ""},
    [NODE_SUM_OVERFLOWS] = {"sum_overflow", "overflows inside: a sum reaches ", ""},
    [NODE_READS_LARGE] = {"operand_overflow", "has a weight, constant or input of ",
                          ", which overflows"},
    [NODE_UNDERFLOWS] = {"underflow", "underflows: its output is as small as ", ""},
    [NODE_READS_SMALL] = {"operand_underflow", "has a weight, constant or input of ",
                          ", which underflows"},
    [NODE_LOSES_VARIANCE] = {"variance_underflow", "divides by the root of ", ", which underflows"},
    [NODE_MAGNIFIES] = {"magnifies", "magnifies rounding, to a relative error of ", ""},
    [NODE_CARRIES] = {"carries", "makes or reads values that must stay in fp32", NULL},
    [NODE_SATURATES] = {"harmless_overflow", "reaches ",
                        ", but on this sample the nodes after it absorb the overflow"},
    [NODE_IS_NEAR] = {"near_overflow", "reaches ", ", over half of fp16's range"},
    [NODE_LOSES_EPSILON] = {"harmless_underflow", "has an epsilon of ",
                            ", which fp16 makes 0; this sample does not need it"},
    [NODE_MASKS] = {"mask", "has a constant or input of ",
                    ", such as a mask, whose overflow does no harm on this sample"},
};

NodeFinding record_finding(const Record *range) {
    const char *name = record_text(range, RANGE_FINDING);
    for (NodeFinding finding = 0; finding < NODE_FINDING_COUNT; finding++) {
        if (strcmp(name, finding_kinds[finding].name) == 0) {
            return finding;
        }
    }
    return NODE_FINE;
}

bool accuracy_ran(const Record *head) {
    return !isnan(record_number(head, ACCURACY_NODES));
}

static int order_of_fact(const Record *a, const Record *b, const char *name) {
    return order_of(fmax(-1, record_number(a, name)), fmax(-1, record_number(b, name)));
}

static bool says_less(const Record *a, const Record *b) {
    const int orders[] = {order_of(accuracy_ran(a), accuracy_ran(b)),
                          order_of_fact(a, b, ACCURACY_KEPT),
                          order_of_fact(a, b, ACCURACY_CHANGED)};
    return first_order(orders, COUNT_OF(orders)) < 0;
}

const Record *accuracy_of(const FactList *facts, const char *network) {
    const Record *best = NULL;
    for (const Record *head = NULL; (head = facts_next(facts, TOPIC_ACCURACY, head));) {
        if (subjects_are_one_file(head->subject, network) && !(best && says_less(head, best))) {
            best = head;
        }
    }
    return best;
}
