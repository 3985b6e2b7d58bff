#include "reports/analysis/families.h"

#include <stdlib.h>

enum {
    MOST_GROWING_SIZES = 3
};

// The sizes that grow together, as offsets in Shape. The first is the family's size.
typedef struct {
    Workload workload;
    size_t offsets[MOST_GROWING_SIZES]; // 0: there are no more
    const char *name;
    const char *unequal_name; // where the sizes are in proportion, but not equal
} GrowthKind;

#define AT(size) offsetof(Shape, size)

static const GrowthKind growth_kinds[] = {
    {WORKLOAD_GEMM, {AT(gemm.m), AT(gemm.n), AT(gemm.k)}, "m = n = k", "m (n and k grow with it)"},
    {WORKLOAD_GEMM, {AT(gemm.m), AT(gemm.n)}, "m = n", "m (n grows with it)"},
    {WORKLOAD_GEMM, {AT(gemm.m), AT(gemm.k)}, "m = k", "m (k grows with it)"},
    {WORKLOAD_GEMM, {AT(gemm.n), AT(gemm.k)}, "n = k", "n (k grows with it)"},
    {WORKLOAD_GEMM, {AT(gemm.m)}, "m", NULL},
    {WORKLOAD_GEMM, {AT(gemm.n)}, "n", NULL},
    {WORKLOAD_GEMM, {AT(gemm.k)}, "k", NULL},
    {WORKLOAD_GEMM, {AT(gemm.batch)}, "batch", NULL},
    {WORKLOAD_CONV, {AT(conv.n)}, "batch", NULL},
    {WORKLOAD_CONV, {AT(conv.c), AT(conv.k)}, "channels = filters", "channels (filters grow too)"},
    {WORKLOAD_CONV,
     {AT(conv.c), AT(conv.k), AT(conv.groups)},
     "channels",
     "channels (groups grow too)"},
    {WORKLOAD_CONV, {AT(conv.c)}, "channels", NULL},
    {WORKLOAD_CONV, {AT(conv.k)}, "filters", NULL},
    {WORKLOAD_CONV, {AT(conv.h), AT(conv.w)}, "height = width", "height (width grows too)"},
    {WORKLOAD_CONV, {AT(conv.h)}, "height", NULL},
    {WORKLOAD_CONV, {AT(conv.w)}, "width", NULL},
    {WORKLOAD_QR, {AT(qr.m), AT(qr.n)}, "rows = columns", "rows (columns grow too)"},
    {WORKLOAD_QR, {AT(qr.m)}, "rows", NULL},
    {WORKLOAD_QR, {AT(qr.n)}, "columns", NULL},
};

typedef struct {
    FamilyMember member;
    Problem base;         // with the growing sizes in their lowest terms, which a family shares
    bool has_equal_sizes; // those that grow
} SizedCase;

static size_t *size_at(Shape *shape, size_t offset) {
    return (size_t *)((char *)shape + offset);
}

static size_t common_divisor(size_t a, size_t b) {
    while (b > 0) {
        const size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static SizedCase candidate_of(const CaseResults *results, const GrowthKind *kind) {
    SizedCase candidate = {{results, 0}, results->subject->problem, true};
    Shape *shape = &candidate.base.shape;
    size_t divisor = *size_at(shape, kind->offsets[0]);
    candidate.member.size = (double)divisor;
    for (size_t i = 1; i < MOST_GROWING_SIZES && kind->offsets[i]; i++) {
        divisor = common_divisor(divisor, *size_at(shape, kind->offsets[i]));
    }
    for (size_t i = 0; i < MOST_GROWING_SIZES && kind->offsets[i]; i++) {
        *size_at(shape, kind->offsets[i]) /= divisor;
        candidate.has_equal_sizes &= *size_at(shape, kind->offsets[i]) == 1;
    }
    return candidate;
}

static int order_candidates(const void *left, const void *right) {
    const SizedCase *a = left;
    const SizedCase *b = right;
    const int orders[] = {problem_compare(&a->base, &b->base),
                          order_of(a->member.size, b->member.size),
                          order_in_run(a->member.results->earliest, b->member.results->earliest)};
    return first_order(orders, COUNT_OF(orders));
}

// Users' own operands differ in more than their size.
static bool may_join_a_family(const CaseResults *results) {
    bool has_speedup = false;
    for (Precision precision = 0; precision < PRECISION_COUNT && !has_speedup; precision++) {
        has_speedup = !isnan(case_speedup(results, precision).ratio);
    }
    return has_speedup && !*results->subject->operands;
}

// One workload's families so far, the largest first.
typedef struct {
    Arena *arena;
    SizeFamily *all;
    size_t count, most;
} FamilyRanking;

// The candidates are in order, and share their base. Of one shape under two labels, the first
// counts.
static void rank_family(FamilyRanking *ranking, const GrowthKind *kind, SizedCase *candidates,
                        size_t total) {
    size_t count = 1;
    for (size_t i = 1; i < total; i++) {
        candidates[count] = candidates[i];
        count += candidates[i].member.size != candidates[count - 1].member.size;
    }
    size_t place = ranking->count;
    while (place > 0 && ranking->all[place - 1].count < count) {
        place--;
    }
    FamilyMember *members = count >= FEWEST_FAMILY_MEMBERS && place < ranking->most
                                ? arena_take(ranking->arena, count, sizeof *members)
                                : NULL;
    if (!members) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        members[i] = candidates[i].member;
    }
    ranking->count = min_size(ranking->count + 1, ranking->most);
    memmove(ranking->all + place + 1, ranking->all + place,
            (ranking->count - 1 - place) * sizeof(SizeFamily));
    ranking->all[place] =
        (SizeFamily){candidates->has_equal_sizes ? kind->name : kind->unequal_name, members, count};
}

static void rank_families(FamilyRanking *ranking, const DeviceResults *device,
                          const GrowthKind *kind, SizedCase *candidates) {
    size_t count = 0;
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        if (results->subject->problem.shape.workload == kind->workload &&
            may_join_a_family(results)) {
            candidates[count++] = candidate_of(results, kind);
        }
    }
    qsort(candidates, count, sizeof *candidates, order_candidates);
    for (size_t start = 0, end = 1; start < count; end++) {
        if (end == count || problem_compare(&candidates[start].base, &candidates[end].base) != 0) {
            rank_family(ranking, kind, candidates + start, end - start);
            start = end;
        }
    }
}

FamilyList families_of(Arena *arena, const DeviceResults *device, size_t most) {
    FamilyList list = {.count = 0};
    SizedCase *candidates = arena_take(arena, device->case_count, sizeof *candidates);
    for (Workload workload = 0; candidates && workload < WORKLOAD_COUNT; workload++) {
        FamilyRanking ranking = {arena, list.all + list.count, 0,
                                 min_size(most, MOST_FAMILIES_OF_A_WORKLOAD)};
        for (size_t i = 0; i < COUNT_OF(growth_kinds); i++) {
            if (growth_kinds[i].workload == workload) {
                rank_families(&ranking, device, &growth_kinds[i], candidates);
            }
        }
        list.count += ranking.count;
    }
    return list;
}
