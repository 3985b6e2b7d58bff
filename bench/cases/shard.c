// A machine's share of a plan.
#include "cases/sources.h"

#include <math.h>
#include <stdlib.h>

// A nominal device, between a server's processor and a GPU. Only the proportions matter.
#define FLOPS_PER_S 1e12
#define ELEMENTS_PER_S 2.5e10
#define HOST_ELEMENTS_PER_S 5e7 // generating, copying and checking them
#define ROW_OVERHEAD_S 0.02
#define CALLS_PER_ROW 12

// It uses only correctly rounded operations, so every machine gets the same bits.
static double estimated_seconds(const PlanEntry *entry) {
    const Shape *shape = &entry->subject.problem.shape;
    const RunSettings *settings = &entry->settings;
    const double elements = (double)shape_elements(shape);
    const double call_s = fmax(shape_flops(shape) / FLOPS_PER_S, elements / ELEMENTS_PER_S);
    const double work_s = CALLS_PER_ROW * call_s + elements / HOST_ELEMENTS_PER_S;
    const double row_s = ROW_OVERHEAD_S + settings->rule.min_s + fmin(work_s, settings->max_case_s);
    return __builtin_popcount(settings->precisions) * row_s;
}

typedef struct {
    PlanEntry *entry;
    double seconds;
} CaseCost;

static int longest_first(const void *left, const void *right) {
    const CaseCost *a = left;
    const CaseCost *b = right;
    const int orders[] = {order_of(b->seconds, a->seconds),
                          order_of(a->entry->settings.cache, b->entry->settings.cache),
                          case_compare(&a->entry->subject, &b->entry->subject)};
    return first_order(orders, COUNT_OF(orders));
}

typedef struct {
    size_t number;
    double seconds;
} ShardLoad;

static bool is_lighter(ShardLoad a, ShardLoad b) {
    return a.seconds < b.seconds || (a.seconds == b.seconds && a.number < b.number);
}

// `loads` is a heap with the lightest on top. Returns the number of the shard that got the case.
static size_t add_to_lightest(ShardLoad *loads, size_t count, double seconds) {
    const ShardLoad grown = {loads[0].number, loads[0].seconds + seconds};
    size_t at = 0;
    for (size_t below = 1; below < count; at = below, below = 2 * at + 1) {
        below += below + 1 < count && is_lighter(loads[below + 1], loads[below]);
        if (is_lighter(grown, loads[below])) {
            break;
        }
        loads[at] = loads[below];
    }
    loads[at] = grown;
    return grown.number;
}

// Longest first, each to the shard with the least so far: within 4/3 of the best (Graham 1969).
bool shard_keep(Shard shard, Plan *plan, Error *error) {
    if (shard.count <= 1) {
        return true;
    }
    CaseCost *costs = allocate(plan->count, sizeof *costs, error);
    ShardLoad *loads = costs ? allocate(shard.count, sizeof *loads, error) : NULL;
    if (!loads) {
        free(costs);
        return false;
    }
    for (size_t i = 0; i < plan->count; i++) {
        costs[i] = (CaseCost){&plan->entries[i], estimated_seconds(&plan->entries[i])};
    }
    for (size_t i = 0; i < shard.count; i++) {
        loads[i].number = i + 1;
    }
    qsort(costs, plan->count, sizeof *costs, longest_first);
    for (size_t i = 0; i < plan->count; i++) {
        if (add_to_lightest(loads, shard.count, costs[i].seconds) != shard.number) {
            plan_drop(costs[i].entry);
        }
    }
    plan_compact(plan);
    free(loads);
    free(costs);
    return true;
}
