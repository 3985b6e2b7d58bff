#include "reports/sections/operands.h"

#include "reports/analysis/findings.h"
#include "reports/document/wording.h"
#include "results/operand_facts.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// A case of the study whose files have facts.
typedef struct {
    const Case *subject;
    const Record *files[MOST_OPERANDS];
    size_t count;
    bool overflowed; // in some row that stores halves
    bool fitted;     // one that was measured did not; a model looks only at a sample
    bool spoiled;    // rounding them to fp16 costs the result too much
} Known;

typedef struct {
    Known *all;
    size_t count;
} Knowns;

static bool is_about(const Record *record, const Case *subject) {
    return operands_compare(record_text(record, OPERAND_OPERANDS), subject->operands) == 0 &&
           record_number(record, OPERAND_SCALE) == subject->problem.scale &&
           strcmp(record_text(record, OPERAND_SHAPE), shape_text(&subject->problem.shape).text) ==
               0;
}

static Known look_up(const FactList *facts, const Case *subject) {
    Known known = {.subject = subject};
    for (const Record *record = facts_next(facts, TOPIC_OPERAND, NULL);
         record && known.count < MOST_OPERANDS; record = facts_next(facts, TOPIC_OPERAND, record)) {
        if (record_number(record, OPERAND_POSITION) == (double)known.count + 1 &&
            is_about(record, subject)) {
            known.files[known.count++] = record;
        }
    }
    return known;
}

static void note_rows(Known *known, const DeviceResults *device, const CaseResults *results) {
    for (size_t i = 0; i < results->count; i++) {
        const Row *row = results->all[i].row;
        const Status status = row->result.outcome.status;
        if (row->precision != PRECISION_FP32) {
            known->overflowed |= status == STATUS_OVERFLOW;
            known->fitted |= status == STATUS_OK && row->source == SOURCE_MEASURED;
            known->spoiled |=
                finding_holds(device, results, row->precision, FINDING_SPOILED_OPERANDS);
        }
    }
}

static Knowns knowns_of(Arena *arena, const Study *study, const FactList *facts) {
    Knowns knowns = {NULL, 0};
    if (facts_next(facts, TOPIC_OPERAND, NULL)) {
        knowns.all = arena_take(arena, facts->count, sizeof(Known));
    }
    for (size_t d = 0; knowns.all && d < study->device_count; d++) {
        const DeviceResults *device = &study->devices[d];
        for (const CaseResults *results = device->cases;
             results < device->cases + device->case_count; results++) {
            const Known found =
                results->subject->operands[0] ? look_up(facts, results->subject) : (Known){NULL};
            size_t i = 0;
            while (i < knowns.count && knowns.all[i].files[0] != found.files[0]) {
                i++;
            }
            if (found.count > 0 && i == knowns.count) {
                knowns.all[knowns.count++] = found;
            }
            if (found.count > 0) {
                note_rows(&knowns.all[i], device, results);
            }
        }
    }
    return knowns;
}

// A bound alone is no reason for alarm, until a row bears it out.
static const char *trouble_of(const Known *known) {
    const char *trouble = record_text(known->files[0], OPERAND_TROUBLE);
    if (strcmp(trouble, TROUBLE_TEXT_HEADROOM) == 0) {
        return known->overflowed ? "sums overflow" : "";
    }
    return !*trouble && known->overflowed ? "the algorithm's own values overflow" : trouble;
}

static bool is_open(const Known *known) {
    return !known->overflowed && !known->fitted &&
           strcmp(record_text(known->files[0], OPERAND_TROUBLE), TROUBLE_TEXT_HEADROOM) == 0;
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

static void continue_with_remedy(Document *document, const Known *known) {
    Arena *arena = document->arena;
    const double scale = record_number(known->files[0], OPERAND_MEND_SCALE);
    if (isnan(record_number(known->files[0], OPERAND_MEND_BY))) {
        document_continue(document, " No scale was found that mends it: keep this case in fp32.");
        return;
    }
    if (scale > 0) {
        document_continue(document, " A scale of %s mends it (--scale %s).",
                          factor_text(arena, scale), scale_text(arena, scale));
    } else {
        document_continue(document, " To mend it, multiply ");
        for (size_t i = 0; i < known->count; i++) {
            document_continue(document, "%s%s by %s", list_separator(i, known->count),
                              operands_in_brief(known->files[i]->subject).text,
                              factor_text(arena, record_number(known->files[i], OPERAND_MEND_BY)));
        }
        document_continue(document, "%s.",
                          known->subject->problem.scale != 1 ? ", in place of --scale" : "");
    }
    double flushed = 0;
    for (size_t i = 0; i < known->count; i++) {
        flushed += record_number(known->files[i], OPERAND_FLUSHED_AFTER);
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
    return arena_text(arena, "%c%s %s of %s%s%s", toupper((unsigned char)workload[0]), workload + 1,
                      shape_text(&problem->shape).text, operands_in_brief(subject->operands).text,
                      problem->scale != 1 ? " at scale " : "",
                      problem->scale != 1 ? scale_text(arena, problem->scale) : "");
}

static void add_troubles(Document *document, Knowns knowns) {
    for (const Known *known = knowns.all; known < knowns.all + knowns.count; known++) {
        if (*trouble_of(known)) {
            document_add(document, BLOCK_PARAGRAPH, "In fp16, %s.", trouble_of(known));
            continue_with_remedy(document, known);
        } else if (known->spoiled) {
            document_add(document, BLOCK_PARAGRAPH,
                         "The values fit fp16's range, but the sums cancel, so that rounding to 11 "
                         "bits costs over 1%%. No scale mends that: keep this case in fp32.");
        } else {
            continue;
        }
        document_lead(document, "%s:", title_of(document->arena, known->subject));
    }
}

static void add_untroubled(Document *document, Knowns knowns) {
    size_t fitting = 0;
    for (const Known *known = knowns.all; known < knowns.all + knowns.count; known++) {
        if (known->spoiled) {
            continue;
        }
        if (is_open(known)) {
            document_add(document, BLOCK_PARAGRAPH,
                         "No overflow was seen, but the values are large enough for one, and not "
                         "every sum was looked at. A run in fp16, on any device, settles it.");
            document_lead(document, "%s:", title_of(document->arena, known->subject));
        } else {
            fitting += !*trouble_of(known);
        }
    }
    if (fitting > 0) {
        document_add(document, BLOCK_PARAGRAPH,
                     "In %s, no overflow was seen, and underflow costs less than rounding does: no "
                     "scale is needed.",
                     word_count(fitting, fitting < knowns.count ? "other case" : "case").text);
    }
}

void add_operand_advice(Document *document, const Study *study, const FactList *facts) {
    add_troubles(document, knowns_of(document->arena, study, facts));
}

static void add_share(Table *table, const Record *file, const char *name, Tone tone) {
    const double count = record_number(file, name);
    const double percent = 100 * count / record_number(file, OPERAND_VALUES);
    if (count > 0) {
        table_add_cell(table, tone, "%.0f (%s%%)", count,
                       percent < 0.01 ? "<0.01" : word_figure(percent).text);
    } else {
        table_add_cell(table, TONE_QUIET, "%s", count == 0 ? "0" : "");
    }
}

static void add_file_line(Table *table, const Known *known, const Record *file) {
    const double factor = record_number(file, OPERAND_MEND_BY);
    table_add_line(table);
    table_add_cell(table, TONE_PLAIN, "%s", file->subject);
    table_add_cell(table, TONE_PLAIN, "%s", record_text(file, OPERAND_DIMENSIONS));
    table_add_cell(table, TONE_PLAIN, "%s", word_error(record_number(file, OPERAND_LEAST)).text);
    table_add_cell(table, TONE_PLAIN, "%s", word_error(record_number(file, OPERAND_LARGEST)).text);
    add_share(table, file, OPERAND_ZEROS, TONE_PLAIN);
    add_share(table, file, OPERAND_OVERFLOW, TONE_ALARM);
    add_share(table, file, OPERAND_SUBNORMAL, TONE_PLAIN);
    add_share(table, file, OPERAND_FLUSHED, TONE_PLAIN);
    table_add_cell(table, TONE_PLAIN, "%s",
                   *trouble_of(known) && factor > 0 ? factor_text(table->arena, factor) : "");
}

void add_operands(Document *document, const Study *study, const FactList *facts) {
    static const Column columns[] = {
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
    const Knowns knowns = knowns_of(document->arena, study, facts);
    if (knowns.count == 0) {
        return;
    }
    document_add(document, BLOCK_HEADING, "The operands in fp16's range");
    add_troubles(document, knowns);
    add_untroubled(document, knowns);
    Table table = document_table(document, "operands", columns, COUNT_OF(columns));
    table.key = "fp16 ends at 65504. Below 6.1e-5 it is subnormal and has fewer bits, and below "
                "3.0e-8 a value becomes zero. Multiplying by a power of two rounds nothing; divide "
                "the result by each operand's scale.";
    for (const Known *known = knowns.all; known < knowns.all + knowns.count; known++) {
        if (table_has_room(&table)) {
            table_add_heading(&table, title_of(document->arena, known->subject));
            for (size_t i = 0; i < known->count; i++) {
                add_file_line(&table, known, known->files[i]);
            }
        }
    }
    document_add_table(document, &table);
}
