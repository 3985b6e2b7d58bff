#include "core/case.h"

#include <string.h>

const char *const cache_names[CACHE_COUNT] = {"warm", "cold"};

bool problem_has_stored(const Problem *problem) {
    return problem->stored[0].count + problem->stored[1].count > 0;
}

int problem_compare(const Problem *a, const Problem *b) {
    const int orders[] = {shape_compare(&a->shape, &b->shape), order_of(a->inputs, b->inputs),
                          order_of(a->scale, b->scale), (a->seed > b->seed) - (a->seed < b->seed)};
    return first_order(orders, COUNT_OF(orders));
}

Case case_of(Problem problem) {
    return (Case){.problem = problem, .label = "", .count = 1, .operands = "", .network = ""};
}

bool case_checks_a_layer(const Case *subject) {
    return subject->network[0] && subject->operands[0];
}

int case_compare(const Case *a, const Case *b) {
    int order = problem_compare(&a->problem, &b->problem);
    order = order != 0 ? order : strcmp(a->label, b->label);
    order = order != 0 ? order : strcmp(a->operands, b->operands);
    return order != 0 ? order : strcmp(a->network, b->network);
}
