#include "results/operand_facts.h"

const char *const range_problem_names[RANGE_PROBLEM_COUNT] = {
    [RANGE_FITS] = "",
    [RANGE_INPUTS_OVERFLOW] = "the inputs overflow",
    [RANGE_RESULT_OVERFLOWS] = "the result overflows",
    [RANGE_UNDERFLOWS] = "underflow costs more than rounding",
    [RANGE_NO_HEADROOM] = "a sum may overflow",
};

RangeProblem record_range_problem(const FactRecord *operand) {
    const char *name = record_text(operand, OPERAND_RANGE_PROBLEM);
    for (RangeProblem problem = 0; problem < RANGE_PROBLEM_COUNT; problem++) {
        if (strcmp(name, range_problem_names[problem]) == 0) {
            return problem;
        }
    }
    return RANGE_NO_HEADROOM; // a later version's name is no all-clear
}
