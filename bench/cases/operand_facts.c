// Works out the facts that results/operand_facts.h names.
#include "results/operand_facts.h"
#include "cases/sources.h"
#include "core/half_range.h"
#include "support/text.h"
#include "workloads/values.h"
#include "workloads/workload.h"

#include <math.h>
#include <string.h>

static HalfRange range_of(Values values, const OperandFile *file, double scale) {
    HalfRange range = {0};
    uint64_t zeros = 0;
    values.given.scale = scale;
    for (size_t first = 0, count = 0; first < file->stored.count; first += count) {
        float chunk[1024];
        count = min_size(COUNT_OF(chunk), file->stored.count - first);
        values_read(&values, first, 1, count, chunk);
        half_range_add(&range, chunk, count);
        for (size_t i = first; i < first + count; i++) {
            zeros += values.given.values[i] == 0;
        }
    }
    // What is too small even for fp32 is flushed, and no zero of the user's.
    range.flushed += range.zeros - (zeros - file->vanished);
    range.zeros = zeros - file->vanished;
    return range;
}

static void add_range(FactList *facts, HalfRange range) {
    facts_add_number(facts, OPERAND_VALUES, (double)range.count);
    facts_add_number(facts, OPERAND_ZEROS, (double)range.zeros);
    facts_add_number(facts, OPERAND_OVERFLOW, (double)range.overflowing);
    facts_add_number(facts, OPERAND_SUBNORMAL, (double)range.subnormal);
    facts_add_number(facts, OPERAND_FLUSHED, (double)range.flushed);
    facts_add_number(facts, OPERAND_LARGEST, range.largest);
    facts_add_number(facts, OPERAND_LEAST, range.least > 0 ? range.least : NAN);
}

static bool is_known(const FactList *facts, const char *item) {
    for (const FactRecord *record = facts_next(facts, TOPIC_OPERAND, NULL); record;
         record = facts_next(facts, TOPIC_OPERAND, record)) {
        if (strcmp(record->item, item) == 0) {
            return true;
        }
    }
    return false;
}

// Adds nothing where the case is there already, under another label.
static bool add_case_facts(FactList *facts, const Case *subject, const OperandFiles *loaded,
                           Error *error) {
    const Problem *problem = &subject->problem;
    char item[MOST_OPERANDS * sizeof(HashedName) + 2 * sizeof(ShapeText)];
    text_format(item, sizeof item, "%s %s %s scale=%s", workloads[problem->shape.workload]->name,
                shape_text(&problem->shape).text, subject->operands,
                text_real(problem->scale).text);
    if (is_known(facts, item)) {
        return true;
    }
    Values inputs[MOST_OPERANDS];
    ScaleAdvice advice;
    if (!scale_advice_find(problem, &advice, error) || !values_of(problem, inputs, error)) {
        return false;
    }
    for (size_t i = 0; i < loaded->count; i++) {
        const OperandFile *file = &loaded->files[i];
        facts_begin(facts, TOPIC_OPERAND, file->name.text, item);
        facts_add_text(facts, OPERAND_SHAPE, shape_text(&problem->shape).text);
        facts_add_text(facts, OPERAND_OPERANDS, subject->operands);
        facts_add_number(facts, OPERAND_SCALE, problem->scale);
        facts_add_number(facts, OPERAND_POSITION, (double)i + 1);
        facts_add_text(facts, OPERAND_DIMENSIONS, file->dimensions.text);
        add_range(facts, range_of(inputs[i], file, problem->scale));
        facts_add_text(facts, OPERAND_RANGE_PROBLEM, range_problem_names[advice.problem]);
        if (advice.found) {
            const double scale = ldexp(problem->scale, advice.exponents[i]);
            const bool common = advice.exponents[0] == advice.exponents[loaded->count - 1] &&
                                scale >= LEAST_SCALE && scale <= MOST_SCALE;
            facts_add_number(facts, OPERAND_ADVISED_FACTOR, scale);
            facts_add_number(facts, OPERAND_ADVISED_SCALE, common ? scale : NAN);
            facts_add_number(facts, OPERAND_FLUSHED_AFTER,
                             (double)range_of(inputs[i], file, scale).flushed);
        }
    }
    return true;
}

bool cases_add_operand_facts(Cases *cases, Error *error) {
    for (size_t i = 0; i < cases->plan.count; i++) {
        const Case *subject = &cases->plan.entries[i].subject;
        const StoredOperand *stored = subject->problem.stored;
        for (size_t j = 0; stored->count > 0 && j < cases->operands.count; j++) {
            const OperandFiles *loaded = &cases->operands.items[j].files;
            if (loaded->files[0].stored.first == stored->first &&
                !add_case_facts(&cases->facts, subject, loaded, error)) {
                return false;
            }
        }
    }
    return facts_check(&cases->facts, error);
}
