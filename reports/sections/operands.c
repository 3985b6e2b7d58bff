// How the values in users' own files sit in fp16's range, and what would make them fit.
#include "reports/sections/sections.h"

#include "results/operand_facts.h"

#include <ctype.h>

// A case whose files have facts.
typedef struct {
    const Case *subject;
    const FactRecord *files[MOST_OPERANDS];
    size_t count;
    bool overflowed; // in some row in fp16
    bool fitted;     // one that was measured did not; a model looks only at a sample
    bool spoiled;    // rounding them to fp16 costs the result too much
} OperandCase;

typedef struct {
    OperandCase *all;
    size_t count;
} OperandCases;

static bool is_about(const FactRecord *record, const Case *subject) {
    return operands_compare(record_text(record, OPERAND_OPERANDS), subject->operands) == 0 &&
           record_number(record, OPERAND_SCALE) == subject->problem.scale &&
           strcmp(record_text(record, OPERAND_SHAPE), shape_text(&subject->problem.shape).text) ==
               0;
}

static void add_results(OperandCases *cases, const FactList *facts, const CaseResults *results) {
    OperandCase found = {.subject = results->subject};
    for (const FactRecord *file = NULL;
         found.count < MOST_OPERANDS && (file = facts_next(facts, TOPIC_OPERAND, file));) {
        if (record_number(file, OPERAND_POSITION) == (double)found.count + 1 &&
            is_about(file, found.subject)) {
            found.files[found.count++] = file;
        }
    }
    if (found.count == 0) {
        return;
    }
    OperandCase *each = cases->all;
    while (each < cases->all + cases->count && each->files[0] != found.files[0]) {
        each++;
    }
    if (each == cases->all + cases->count) {
        cases->all[cases->count++] = found;
    }
    for (size_t i = 0; i < results->count; i++) {
        const Row *row = results->rows[i];
        const Status status = row->result.outcome.status;
        if (operand_format(row->precision) == FORMAT_FP16) {
            each->overflowed |= status == STATUS_OVERFLOW;
            each->fitted |= status == STATUS_OK && row->source == SOURCE_MEASURED;
            each->spoiled |= finding_holds(results, row->precision, FINDING_SPOILED_OPERANDS);
        }
    }
}

static OperandCases operand_cases_of(Arena *arena, const Analysis *analysis,
                                     const FactList *facts) {
    OperandCases cases = {NULL, 0};
    const bool is_of_other_formats = precisions_beyond_fp16(analysis->precisions) &&
                                     !(analysis->precisions & precisions_of_format(FORMAT_FP16));
    if (facts_next(facts, TOPIC_OPERAND, NULL) && !is_of_other_formats) {
        cases.all = arena_take(arena, facts->count, sizeof(OperandCase));
    }
    for (size_t d = 0; cases.all && d < analysis->device_count; d++) {
        const DeviceResults *device = &analysis->devices[d];
        for (size_t i = 0; i < device->case_count; i++) {
            if (*device->cases[i].subject->operands) {
                add_results(&cases, facts, &device->cases[i]);
            }
        }
    }
    return cases;
}

// A bound alone is no reason for alarm, until a row bears it out.
static const char *range_problem_text(const OperandCase *each) {
    const RangeProblem problem = record_range_problem(each->files[0]);
    if (problem == RANGE_NO_HEADROOM) {
        return each->overflowed ? "sums overflow" : "";
    }
    if (problem == RANGE_FITS && each->overflowed) {
        return "the algorithm's own values overflow";
    }
    return range_problem_names[problem];
}

static bool is_undecided(const OperandCase *each) {
    return !each->overflowed && !each->fitted &&
           record_range_problem(each->files[0]) == RANGE_NO_HEADROOM;
}

static const char *factor_text(Arena *arena, double factor) {
    int exponent = 0;
    return frexp(factor, &exponent) == 0.5 ? arena_text(arena, "2^%d", exponent - 1)
                                           : arena_text(arena, "%s", text_real(factor).text);
}

static const char *scale_text(Arena *arena, double scale) {
    return scale >= 1 && scale < 1e12 && scale == floor(scale)
               ? arena_text(arena, "%.0f", scale)
               : arena_text(arena, "%s", text_real(scale).text);
}

static void continue_with_remedy(Document *document, const OperandCase *each) {
    Arena *arena = document->arena;
    const double scale = record_number(each->files[0], OPERAND_ADVISED_SCALE);
    if (isnan(record_number(each->files[0], OPERAND_ADVISED_FACTOR))) {
        document_continue(document, " No scale was found that fixes it: keep this case in fp32.");
        return;
    }
    if (scale > 0) {
        document_continue(document, " A scale of %s fixes it (--scale %s).",
                          factor_text(arena, scale), scale_text(arena, scale));
    } else {
        PhraseList factors = {0};
        for (size_t i = 0; i < each->count; i++) {
            phrases_add(arena, &factors, "%s by %s",
                        operands_in_brief(each->files[i]->subject).text,
                        factor_text(arena, record_number(each->files[i], OPERAND_ADVISED_FACTOR)));
        }
        document_continue(document,
                          each->subject->problem.scale != 1
                              ? " To fix it, multiply %s, in place of --scale."
                              : " To fix it, multiply %s.",
                          phrases_text(arena, factors));
    }
    double flushed = 0;
    for (size_t i = 0; i < each->count; i++) {
        flushed += record_number(each->files[i], OPERAND_FLUSHED_AFTER);
    }
    if (flushed > 0) {
        document_continue(document,
                          " That flushes %.0f of the values to zero, which costs the result as a "
                          "whole less than rounding does.",
                          flushed);
    }
}

static const char *title_of(Arena *arena, const Case *subject) {
    const Problem *problem = &subject->problem;
    const char *workload = workloads[problem->shape.workload]->title;
    return arena_text(arena, problem->scale != 1 ? "%c%s %s of %s at scale %s" : "%c%s %s of %s",
                      toupper((unsigned char)workload[0]), workload + 1,
                      shape_text(&problem->shape).text, operands_in_brief(subject->operands).text,
                      scale_text(arena, problem->scale));
}

static void add_range_problems(Document *document, OperandCases cases) {
    for (const OperandCase *each = cases.all; each < cases.all + cases.count; each++) {
        if (*range_problem_text(each)) {
            document_add(document, BLOCK_PARAGRAPH, "In fp16, %s.", range_problem_text(each));
            continue_with_remedy(document, each);
        } else if (each->spoiled) {
            document_add(document, BLOCK_PARAGRAPH,
                         "The values fit fp16's range, but the sums cancel, so that rounding to 11 "
                         "bits costs over 1%%. No scale fixes that: keep this case in fp32.");
        } else {
            continue;
        }
        document_lead(document, "%s:", title_of(document->arena, each->subject));
    }
}

static void add_fitting_cases(Document *document, OperandCases cases) {
    size_t fitting = 0;
    for (const OperandCase *each = cases.all; each < cases.all + cases.count; each++) {
        if (each->spoiled) {
            continue;
        }
        if (is_undecided(each)) {
            document_add(document, BLOCK_PARAGRAPH,
                         "No overflow was seen, but the values are large enough for one, and not "
                         "every sum was looked at. A run in fp16, on any device, settles it.");
            document_lead(document, "%s:", title_of(document->arena, each->subject));
        } else {
            fitting += !*range_problem_text(each);
        }
    }
    if (fitting > 0) {
        document_add(document, BLOCK_PARAGRAPH,
                     "In %s, no overflow was seen, and underflow costs less than rounding does: no "
                     "scale is needed.",
                     word_count(fitting, fitting < cases.count ? "other case" : "case").text);
    }
}

void add_operand_advice(Document *document, const Analysis *analysis, const FactList *facts) {
    add_range_problems(document, operand_cases_of(document->arena, analysis, facts));
}

static void add_share(ReportTable *table, const FactRecord *file, const char *name, CellTone tone) {
    const double count = record_number(file, name);
    const double percent = 100 * count / record_number(file, OPERAND_VALUES);
    if (count > 0) {
        table_add_cell(table, tone, "%.0f (%s%%)", count,
                       percent < 0.01 ? "<0.01" : word_figure(percent).text);
    } else {
        table_add_cell(table, TONE_QUIET, "%s", count == 0 ? "0" : "");
    }
}

static void add_file_line(ReportTable *table, const OperandCase *each, const FactRecord *file) {
    const double factor = record_number(file, OPERAND_ADVISED_FACTOR);
    table_add_line(table, file->subject, record_text(file, OPERAND_DIMENSIONS),
                   word_error(record_number(file, OPERAND_LEAST)).text,
                   word_error(record_number(file, OPERAND_LARGEST)).text);
    add_share(table, file, OPERAND_ZEROS, TONE_PLAIN);
    add_share(table, file, OPERAND_OVERFLOW, TONE_ALARM);
    add_share(table, file, OPERAND_SUBNORMAL, TONE_PLAIN);
    add_share(table, file, OPERAND_FLUSHED, TONE_PLAIN);
    table_add_cells(
        table, *range_problem_text(each) && factor > 0 ? factor_text(table->arena, factor) : "");
}

void add_operands(Document *document, const Analysis *analysis, const FactList *facts) {
    static const TableColumn columns[] = {
        {"", "file", COLUMN_LABEL},
        {"", "size", COLUMN_NAME},
        {"magnitude", "least", COLUMN_SPARE},
        {"magnitude", "largest", COLUMN_NUMBER},
        {"", "zeros", COLUMN_SPARE},
        {"in fp16", "overflow", COLUMN_NUMBER},
        {"in fp16", "subnormal", COLUMN_NUMBER},
        {"in fp16", "flushed to zero", COLUMN_NUMBER},
        {"", "scale by", COLUMN_NUMBER},
    };
    const OperandCases cases = operand_cases_of(document->arena, analysis, facts);
    if (cases.count == 0) {
        return;
    }
    document_add(document, BLOCK_HEADING, "The operands in fp16's range");
    add_range_problems(document, cases);
    add_fitting_cases(document, cases);
    const char *others = format_list(document->arena, precisions_beyond_fp16(analysis->precisions));
    if (*others) {
        document_add(document, BLOCK_NOTE, "For %s, see each device's errors and findings.",
                     others);
    }
    ReportTable table = document_table(document, "operands", columns, COUNT_OF(columns));
    table.key = "fp16 ends at 65504. Below 6.1e-5 it is subnormal and has fewer bits, and below "
                "3.0e-8 a value becomes zero. Multiplying by a power of two rounds nothing; divide "
                "the result by each operand's scale.";
    for (const OperandCase *each = cases.all; each < cases.all + cases.count; each++) {
        if (table_has_room(&table)) {
            table_add_heading(&table, title_of(document->arena, each->subject));
            for (size_t i = 0; i < each->count; i++) {
                add_file_line(&table, each, each->files[i]);
            }
        }
    }
    document_add_table(document, &table);
}
