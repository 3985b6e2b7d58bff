// The facts about users' own operands: a record for each file of each case. Its subject is the
// file, and its item is the case. See docs/results.md.
#ifndef RESULTS_OPERAND_FACTS_H
#define RESULTS_OPERAND_FACTS_H

#include "results/facts.h"

#define TOPIC_OPERAND "operand"

// The case, as its rows have it.
#define OPERAND_SHAPE "shape"       // text
#define OPERAND_OPERANDS "operands" // text
#define OPERAND_SCALE "scale"       // which the values below include
#define OPERAND_POSITION "position" // 1 or 2

#define OPERAND_DIMENSIONS "dimensions" // text: "4 x 3"
#define OPERAND_VALUES "values"
#define OPERAND_ZEROS "zeros"
#define OPERAND_OVERFLOW "overflow"
#define OPERAND_SUBNORMAL "subnormal"
#define OPERAND_FLUSHED "flushed"
#define OPERAND_LARGEST "largest"
#define OPERAND_LEAST "least" // of those that are not zero

#define OPERAND_RANGE_PROBLEM "trouble" // text, of the case: one of range_problem_names

#define OPERAND_ADVISED_FACTOR "mend_by"      // what to multiply the file's own values by
#define OPERAND_ADVISED_SCALE "mend_scale"    // the same, where --scale can do it for the case
#define OPERAND_FLUSHED_AFTER "flushed_after" // values that are flushed to zero even then

typedef enum {
    RANGE_FITS,
    RANGE_INPUTS_OVERFLOW,
    RANGE_RESULT_OVERFLOWS,
    RANGE_UNDERFLOWS,  // inputs or outputs do, which costs the result more than rounding does
    RANGE_NO_HEADROOM, // nothing is seen to overflow, but a sum on the way might
    RANGE_PROBLEM_COUNT
} RangeProblem;

// They are stored, so they never change.
extern const char *const range_problem_names[RANGE_PROBLEM_COUNT];

RangeProblem record_range_problem(const FactRecord *operand);

#endif
