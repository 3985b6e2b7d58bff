// Rows without a result, grouped so that each reason is given once.
#include "reports/sections/sections.h"

#include <stdlib.h>

enum {
    CASES_IN_BRIEF = 2,
    CASES_IN_FULL = 12,
    REASONS_IN_BRIEF = 5, // of each kind
    REASONS_IN_FULL = 20
};

typedef struct {
    const Row *row;
    const CaseResults *results;
} MissingResult;

// Rows with one status and reason, in the order of their cases.
typedef struct {
    MissingResult *misses;
    size_t count;
} ReasonGroup;

// Failures come first, each implementation's apart, and `unsupported` last.
static int order_kinds(const Row *a, const Row *b) {
    const Error *p = &a->result.outcome;
    const Error *q = &b->result.outcome;
    const int orders[] = {
        order_of(status_is_failure(q->status), status_is_failure(p->status)),
        order_of(p->status == STATUS_UNSUPPORTED, q->status == STATUS_UNSUPPORTED),
        order_of(p->status, q->status), status_is_failure(p->status) ? strcmp(a->impl, b->impl) : 0,
        order_of(p->code, q->code)};
    return first_order(orders, COUNT_OF(orders));
}

// "needs 12 GB" and "needs 4.8 TB" are one reason, but each format has a range of its own.
static int order_reasons(const Row *a, const Row *b) {
    const Error *outcome = &a->result.outcome;
    const int order = order_kinds(a, b);
    if (order != 0 || !reason_codes[outcome->code].is_one_cause) {
        return order != 0 ? order : strcmp(outcome->message, b->result.outcome.message);
    }
    return outcome->status == STATUS_OVERFLOW
               ? order_of(operand_format(a->precision), operand_format(b->precision))
               : 0;
}

static int by_case(const void *left, const void *right) {
    const MissingResult *a = left;
    const MissingResult *b = right;
    const int order = (a->results > b->results) - (a->results < b->results);
    return order != 0 ? order : order_in_run(a->row, b->row);
}

static int by_reason(const void *left, const void *right) {
    const int order =
        order_reasons(((const MissingResult *)left)->row, ((const MissingResult *)right)->row);
    return order != 0 ? order : by_case(left, right);
}

// Takes from the start of `rest` the rows that `order` cannot tell apart.
static ReasonGroup take_alike(ReasonGroup *rest, int (*order)(const Row *, const Row *)) {
    ReasonGroup group = {rest->misses, 0};
    for (; rest->count > 0 && order(group.misses->row, rest->misses->row) == 0; rest->count--) {
        rest->misses++;
        group.count++;
    }
    return group;
}

// A precision that the device lacks has its own line. In brief, it is also not said that one
// library lacks what another has.
static bool is_listed(const DeviceResults *device, const CaseResults *results, const Row *row,
                      bool brief) {
    const Status status = row->result.outcome.status;
    if (status != STATUS_UNSUPPORTED) {
        return status != STATUS_OK;
    }
    return precision_in(device->supported, row->precision) &&
           (!brief || results->best[row->precision] == row);
}

// The alphabetically next one after `previous`, or NULL. There are only ever a few.
static const char *next_implementation(ReasonGroup group, const char *previous) {
    const char *next = NULL;
    for (size_t i = 0; i < group.count; i++) {
        const char *name = group.misses[i].row->impl;
        if (strcmp(name, previous) > 0 && (!next || strcmp(name, next) < 0)) {
            next = name;
        }
    }
    return next;
}

// "builtin fp32 and fp16; openblas fp32"
static const char *implementations_of(Arena *arena, ReasonGroup group) {
    const char *list = "";
    for (const char *impl = next_implementation(group, ""); impl;
         impl = next_implementation(group, impl)) {
        PrecisionSet chosen = 0;
        for (size_t i = 0; i < group.count; i++) {
            const Row *row = group.misses[i].row;
            chosen |= strcmp(row->impl, impl) == 0 ? 1U << row->precision : 0;
        }
        list = join_texts(arena, list, "; ",
                          arena_text(arena, "%s %s", impl, precision_list(arena, chosen)));
    }
    return list;
}

static const char *cases_of(Arena *arena, const DeviceResults *device, ReasonGroup group,
                            size_t most) {
    const char *list = "";
    size_t count = 0;
    for (size_t i = 0; i < group.count; i++) {
        const CaseResults *results = group.misses[i].results;
        if ((i == 0 || results != group.misses[i - 1].results) && count++ < most) {
            list = join_texts(arena, list, ", ", case_name(arena, device->usual, results->subject));
        }
    }
    if (count > 1 && count == device->case_count) {
        return arena_text(arena, "all %zu cases", count);
    }
    return count > most
               ? arena_text(arena, "%s and %s", list, word_count(count - most, "other case").text)
               : list;
}

static const char *reason_of(Arena *arena, ReasonGroup group) {
    const char *reason = group.misses[0].row->result.outcome.message;
    for (size_t i = 1; i < group.count; i++) {
        if (strcmp(reason, group.misses[i].row->result.outcome.message) != 0) {
            return arena_text(arena, "%s (the first row's figures)", reason);
        }
    }
    return reason;
}

// Our own kernels' reason is about the device, where a library's may be about only itself.
static const char *reason_for_lack(const DeviceResults *device, Precision precision) {
    const Row *chosen = NULL;
    for (size_t i = 0; !precision_in(device->supported, precision) && i < device->count; i++) {
        const Row *row = device->rows[i];
        if (row->precision == precision && (!chosen || (strcmp(row->impl, "builtin") == 0 &&
                                                        strcmp(chosen->impl, "builtin") != 0))) {
            chosen = row;
        }
    }
    return chosen ? chosen->result.outcome.message : NULL;
}

void add_lacking_precisions(Document *document, const DeviceResults *device, BlockKind kind) {
    const char *reasons[PRECISION_COUNT];
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        reasons[precision] = reason_for_lack(device, precision);
    }
    for (Precision first = 0; first < PRECISION_COUNT; first++) {
        const char *reason = reasons[first];
        if (!reason) {
            continue;
        }
        PrecisionSet alike = 0;
        for (Precision other = first; other < PRECISION_COUNT; other++) {
            if (reasons[other] && strcmp(reasons[other], reason) == 0) {
                alike |= 1U << other;
                reasons[other] = NULL;
            }
        }
        document_add(document, kind, "unsupported (%s).", reason);
        document_lead(document, "%s:", precision_list(document->arena, alike));
    }
}

static void add_reason(Document *document, const DeviceResults *device, ReasonGroup group,
                       const char *reason, bool brief) {
    Arena *arena = document->arena;
    const Status status = group.misses[0].row->result.outcome.status;
    const size_t in_full = status == STATUS_UNSUPPORTED ? 1 : CASES_IN_FULL;
    document_add(document, BLOCK_ITEM, "%s. This affects %s of %s on %s.", reason,
                 word_count(group.count, "row").text, implementations_of(arena, group),
                 cases_of(arena, device, group, brief ? CASES_IN_BRIEF : in_full));
    document_lead(document, "%s:", status_names[status]);
}

void add_reasons(Document *document, const DeviceResults *device, bool brief) {
    MissingResult *misses = arena_take(document->arena, device->count, sizeof *misses);
    if (!misses) {
        return;
    }
    size_t count = 0;
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        for (size_t i = 0; i < results->count; i++) {
            misses[count] = (MissingResult){results->rows[i], results};
            count += is_listed(device, results, results->rows[i], brief);
        }
    }
    qsort(misses, count, sizeof *misses, by_reason);
    const size_t most = brief ? REASONS_IN_BRIEF : REASONS_IN_FULL;
    for (ReasonGroup rest = {misses, count}; rest.count > 0;) {
        ReasonGroup kind = take_alike(&rest, order_kinds);
        for (size_t shown = 0; kind.count > 0 && shown < most; shown++) {
            const ReasonGroup group = take_alike(&kind, order_reasons);
            add_reason(document, device, group, reason_of(document->arena, group), brief);
        }
        if (kind.count > 0) {
            qsort(kind.misses, kind.count, sizeof *misses, by_case);
            add_reason(document, device, kind, "the CSV has further reasons", brief);
        }
    }
}
