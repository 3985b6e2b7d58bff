// Rows without a result, gathered so that each reason is given once.
#include "reports/document/wording.h"
#include "reports/sections/sections.h"

#include <stdlib.h>
#include <string.h>

enum {
    CASES_IN_BRIEF = 2,
    CASES_IN_FULL = 12,
    REASONS_IN_BRIEF = 12,
    REASONS_IN_FULL = 40
};

typedef struct {
    const Row *row;
    const CaseResults *results;
} Miss;

// Rows with one status and reason, in the order of their cases.
typedef struct {
    const Miss *misses;
    size_t count;
} Group;

typedef struct {
    Group *groups;
    size_t count;
} Groups;

// The length of a number that starts the text, with its unit of time or memory if it has one.
static size_t number_length(const char *text) {
    const size_t digits = *text >= '0' && *text <= '9' ? strspn(text, "0123456789.e+") : 0;
    if (digits == 0 || text[digits] != ' ') {
        return digits;
    }
    const char *word = text + digits + 1;
    const size_t letters = strcspn(word, " ,;.");
    const bool is_unit = (letters == 1 || letters == 2) && strchr("Bs", word[letters - 1]);
    return is_unit ? digits + 1 + letters : digits;
}

// "needs 12 GB" and "needs 4.8 TB" are one reason.
static int order_but_for_numbers(const char *a, const char *b) {
    for (;; a++, b++) {
        a += number_length(a);
        b += number_length(b);
        if (*a != *b || !*a) {
            return (unsigned char)*a - (unsigned char)*b;
        }
    }
}

// Failures come first, each implementation's apart, and `unsupported` last.
static int order_reasons(const Row *a, const Row *b) {
    const Error *p = &a->result.outcome;
    const Error *q = &b->result.outcome;
    const int orders[] = {
        order_of(status_is_failure(q->status), status_is_failure(p->status)),
        order_of(p->status == STATUS_UNSUPPORTED, q->status == STATUS_UNSUPPORTED),
        order_of(p->status, q->status), status_is_failure(p->status) ? strcmp(a->impl, b->impl) : 0,
        order_but_for_numbers(p->message, q->message)};
    return first_order(orders, COUNT_OF(orders));
}

static int order_misses(const void *left, const void *right) {
    const Miss *a = left;
    const Miss *b = right;
    const int orders[] = {order_reasons(a->row, b->row),
                          (a->results > b->results) - (a->results < b->results),
                          order_in_run(a->row, b->row)};
    return first_order(orders, COUNT_OF(orders));
}

// A precision that the device lacks has its own line. In brief, it is also no news that one
// library lacks what another has.
static bool is_news(const DeviceResults *device, const CaseResults *results, const Row *row,
                    bool brief) {
    const Status status = row->result.outcome.status;
    if (status != STATUS_UNSUPPORTED) {
        return status != STATUS_OK;
    }
    return device->has[row->precision] && (!brief || results->best[row->precision]->row == row);
}

static Groups gather(Arena *arena, const DeviceResults *device, bool brief) {
    Miss *misses = arena_take(arena, device->count, sizeof *misses);
    Groups found = {arena_take(arena, device->count, sizeof *found.groups), 0};
    if (!misses || !found.groups) {
        return found;
    }
    size_t count = 0;
    for (size_t i = 0; i < device->case_count; i++) {
        const CaseResults *results = &device->cases[i];
        for (size_t j = 0; j < results->count; j++) {
            const Row *row = results->all[j].row;
            if (is_news(device, results, row, brief)) {
                misses[count++] = (Miss){row, results};
            }
        }
    }
    qsort(misses, count, sizeof *misses, order_misses);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || order_reasons(misses[i - 1].row, misses[i].row) != 0) {
            found.groups[found.count++].misses = &misses[i];
        }
        found.groups[found.count - 1].count++;
    }
    return found;
}

// The alphabetically next one after `previous`, or NULL. There are only ever a few.
static const char *next_implementation(Group group, const char *previous) {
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
static const char *implementations_of(Arena *arena, Group group) {
    const char *list = "";
    for (const char *impl = next_implementation(group, ""); impl;
         impl = next_implementation(group, impl)) {
        bool chosen[PRECISION_COUNT] = {false};
        for (size_t i = 0; i < group.count; i++) {
            chosen[group.misses[i].row->precision] |= strcmp(group.misses[i].row->impl, impl) == 0;
        }
        list = arena_text(arena, "%s%s%s %s", list, *list ? "; " : "", impl,
                          precision_list(arena, chosen));
    }
    return list;
}

static const char *cases_of(Arena *arena, const DeviceResults *device, Group group, size_t most) {
    const char *list = "";
    size_t count = 0;
    for (size_t i = 0; i < group.count; i++) {
        const CaseResults *results = group.misses[i].results;
        if ((i == 0 || results != group.misses[i - 1].results) && count++ < most) {
            list = arena_text(arena, "%s%s%s", list, i == 0 ? "" : ", ",
                              case_name(arena, device, results->subject));
        }
    }
    if (count > 1 && count == device->case_count) {
        return arena_text(arena, "all %zu cases", count);
    }
    return count > most
               ? arena_text(arena, "%s and %s", list, word_count(count - most, "other case").text)
               : list;
}

static const char *reason_of(Arena *arena, Group group) {
    const char *reason = group.misses[0].row->result.outcome.message;
    for (size_t i = 1; i < group.count; i++) {
        if (strcmp(reason, group.misses[i].row->result.outcome.message) != 0) {
            return arena_text(arena, "%s (the first row's figures)", reason);
        }
    }
    return reason;
}

// Our own kernels' reason speaks of the device, where a library's may speak only of itself.
static const char *reason_for_lack(const DeviceResults *device, Precision precision) {
    const Row *chosen = NULL;
    for (size_t i = 0; !device->has[precision] && i < device->count; i++) {
        const Row *row = device->all[i].row;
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
        bool alike[PRECISION_COUNT] = {false};
        for (Precision other = first; other < PRECISION_COUNT; other++) {
            alike[other] = reasons[other] && strcmp(reasons[other], reason) == 0;
            reasons[other] = alike[other] ? NULL : reasons[other];
        }
        document_add(document, kind, "unsupported (%s).", reason);
        document_lead(document, "%s:", precision_list(document->arena, alike));
    }
}

static void add_reason(Document *document, const DeviceResults *device, Group group,
                       size_t most_cases) {
    Arena *arena = document->arena;
    document_add(document, BLOCK_ITEM, "%s. This affects %s of %s on %s.", reason_of(arena, group),
                 word_count(group.count, "row").text, implementations_of(arena, group),
                 cases_of(arena, device, group, most_cases));
    document_lead(document, "%s:", status_names[group.misses[0].row->result.outcome.status]);
}

static void tell_the_rest(Document *document, Groups found, size_t told) {
    if (found.count > told) {
        document_add(document, BLOCK_ITEM, "The CSV has %s.",
                     word_count(found.count - told, "more reason").text);
    }
}

void add_reasons_in_brief(Document *document, const DeviceResults *device) {
    const Groups found = gather(document->arena, device, true);
    for (size_t i = 0; i < found.count; i++) {
        const Group group = found.groups[i];
        const bool failed = status_is_failure(group.misses[0].row->result.outcome.status);
        if (i >= REASONS_IN_BRIEF && !failed) {
            tell_the_rest(document, found, i);
            return;
        }
        add_reason(document, device, group, CASES_IN_BRIEF);
    }
}

void add_reasons_in_full(Document *document, const DeviceResults *device) {
    const Groups found = gather(document->arena, device, false);
    if (found.count > 0) {
        document_add_fold(document, PRIORITY_HIGH, "Rows without a result");
    }
    for (size_t i = 0; i < min_size(found.count, REASONS_IN_FULL); i++) {
        const Group group = found.groups[i];
        const bool expected = group.misses[0].row->result.outcome.status == STATUS_UNSUPPORTED;
        add_reason(document, device, group, expected ? 1 : CASES_IN_FULL);
    }
    tell_the_rest(document, found, REASONS_IN_FULL);
}
