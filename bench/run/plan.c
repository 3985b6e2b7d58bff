#include "run/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// All three go in one block, which starts with the label.
static bool copy_texts(Case *subject, Error *error) {
    const char **texts[] = {&subject->label, &subject->operands, &subject->network};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        size += strlen(*texts[i]) + 1;
    }
    char *next = allocate(size, 1, error);
    for (size_t i = 0; next && i < COUNT_OF(texts); i++) {
        const size_t length = strlen(*texts[i]);
        *texts[i] = memcpy(next, *texts[i], length + 1);
        next += length + 1;
    }
    return next != NULL;
}

bool plan_add(Plan *plan, const PlanEntry *entry, Error *error) {
    PlanEntry *entries = grow(plan->entries, plan->count, sizeof *entries, error);
    if (!entries) {
        return false;
    }
    plan->entries = entries;
    entries[plan->count] = *entry;
    const bool copied = copy_texts(&entries[plan->count].subject, error);
    plan->count += copied;
    return copied;
}

// Sorting a long list by the entries themselves would miss the cache at every step.
typedef struct {
    uint64_t digest; // the same for entries with the same key
    PlanEntry *entry;
} SortKey;

static uint64_t digest_of(const Case *subject) {
    const OperandSizes sizes = shape_operands(&subject->problem.shape);
    uint64_t digest = random_bits(random_bits(sizes.inputs[0], sizes.inputs[1]), sizes.outputs[0]);
    for (const char *letter = subject->label; *letter; letter++) {
        digest = 31 * digest + (unsigned char)*letter;
    }
    return digest;
}

static int compare_entries(const SortKey *a, const SortKey *b) {
    const int order = (a->digest > b->digest) - (a->digest < b->digest);
    return order != 0 ? order
                      : cache_and_case_compare(a->entry->settings.cache, &a->entry->subject,
                                               b->entry->settings.cache, &b->entry->subject);
}

static int by_key_then_place(const void *a, const void *b) {
    const SortKey *first = a;
    const SortKey *second = b;
    const int order = compare_entries(first, second);
    return order != 0 ? order : (first->entry > second->entry) - (first->entry < second->entry);
}

static void merge_into(PlanEntry *kept, PlanEntry *repeat) {
    if (kept->counts_add && repeat->counts_add &&
        __builtin_add_overflow(kept->subject.count, repeat->subject.count, &kept->subject.count)) {
        kept->subject.count = UINT64_MAX;
    }
    kept->settings.precisions |= repeat->settings.precisions;
    kept->settings.max_case_s = fmax(kept->settings.max_case_s, repeat->settings.max_case_s);
    plan_drop(repeat);
}

bool plan_merge_repeats(Plan *plan, Error *error) {
    SortKey *sorted = allocate(plan->count, sizeof *sorted, error);
    if (!sorted) {
        return false;
    }
    for (size_t i = 0; i < plan->count; i++) {
        sorted[i] = (SortKey){digest_of(&plan->entries[i].subject), &plan->entries[i]};
    }
    qsort(sorted, plan->count, sizeof *sorted, by_key_then_place);
    for (size_t first = 0, i = 1; i < plan->count; i++) {
        if (compare_entries(&sorted[first], &sorted[i]) == 0) {
            merge_into(sorted[first].entry, sorted[i].entry);
        } else {
            first = i;
        }
    }
    free(sorted);
    plan_compact(plan);
    return plan->count <= MOST_CASES || fail(error, "a run may have at most %d cases", MOST_CASES);
}

void plan_drop(PlanEntry *entry) {
    free((char *)entry->subject.label);
    entry->subject.label = NULL;
}

void plan_compact(Plan *plan) {
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->entries[i].subject.label) {
            plan->entries[kept++] = plan->entries[i];
        }
    }
    plan->count = kept;
}

void plan_free(Plan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        plan_drop(&plan->entries[i]);
    }
    free(plan->entries);
    *plan = (Plan){NULL, 0};
}
