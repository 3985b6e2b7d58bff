// The words for what became of a network's outputs.
#include "reports/sections/network.h"

static const char *error_text(Arena *arena, double error) {
    return error > ACCURACY_TOLERANCE ? arena_text(arena, "%s%%", word_figure(100 * error).text)
                                      : arena_text(arena, "%s", word_error(error).text);
}

// Its error is then absolute. A detector that finds nothing gives such an output, or an empty one.
static bool is_blank(const FactRecord *output) {
    return record_number(output, OUTPUT_ZEROS_FP32) == record_number(output, OUTPUT_ELEMENTS);
}

static bool is_whole(const FactRecord *output) {
    return record_number(output, OUTPUT_WHOLE) == 1;
}

static const char *count_text(Arena *arena, double count) {
    return count < 1000 || count >= 1e6 ? arena_text(arena, "%.0f", count)
                                        : magnitude_text(arena, count);
}

static const char *classes_text(Arena *arena, const FactRecord *output,
                                const ConversionFacts *names) {
    const double rows = record_number(output, OUTPUT_ROWS);
    const double changed = record_number(output, names->rows_changed);
    const double tied = record_number(output, names->rows_tied);
    if (changed > 0 && rows == 1) {
        return arena_text(arena, " and its top class changes from %.0f to %.0f",
                          record_number(output, OUTPUT_TOP), record_number(output, names->top));
    }
    if (changed > 0) {
        return arena_text(arena, " and its top class changes in %.0f of %.0f rows", changed,
                          fmax(rows, changed));
    }
    if (tied > 0 && rows == 1) {
        return " and another top class, which ties with the first in fp32";
    }
    if (tied > 0) {
        return arena_text(arena,
                          tied == 1
                              ? " and the same top class in %s of %s rows; the other was a tie"
                              : " and the same top class in %s of %s rows; the others were ties",
                          count_text(arena, rows - tied), count_text(arena, rows));
    }
    return changed == 0 ? " and the same top class" : "";
}

const char *conversion_text(Arena *arena, const FactList *facts, const FactRecord *head,
                            Conversion conversion) {
    const ConversionFacts *names = &conversion_facts[conversion];
    const ConversionResult result = conversion_result(facts, head, conversion);
    const char *failure = record_text(result.emulation, EMULATION_FAILURE);
    const FactRecord *output = result.worst;
    if (*failure || !output) {
        return *failure ? failure : "no output can be compared";
    }
    const FactRecord *first = facts_next_with(facts, head, TOPIC_OUTPUT, NULL);
    const char *name = facts_next_with(facts, head, TOPIC_OUTPUT, first)
                           ? arena_text(arena, "the worst output, %s,", output->item)
                           : "the output";
    const double elements = record_number(output, OUTPUT_ELEMENTS);
    if (record_number(output, names->nonfinite) > 0) {
        return arena_text(arena, "%s has Inf or NaN in %.0f of its %.0f values", name,
                          record_number(output, names->nonfinite), elements);
    }
    if (is_blank(output) && elements > 0 && result.error > 0) {
        return arena_text(arena, "%s has a norm of %s, where fp32 gives only zeros", name,
                          magnitude_text(arena, result.error));
    }
    if (is_whole(output) && record_number(head, ACCURACY_SAMPLES) > 1) {
        return arena_text(arena, "%s is of whole numbers, and differs in up to %.3g%% of them",
                          name, 100 * result.error);
    }
    if (is_whole(output) && elements > 0) {
        return arena_text(arena, "%s is of whole numbers, and differs in %.0f of %.0f", name,
                          result.error * elements, elements);
    }
    if (record_number(output, names->part) > 0 && result.output_status == OUTPUT_STATUS_DRIFTS) {
        return arena_text(
            arena, "%s joins values of several sizes, and those around %s have an error of %s",
            name, magnitude_text(arena, record_number(output, names->part)),
            error_text(arena, result.error));
    }
    return arena_text(arena, "%s has an error of %s%s", name, error_text(arena, result.error),
                      classes_text(arena, output, names));
}

const char *samples_text(Arena *arena, size_t count) {
    return count == 1 ? "this sample" : arena_text(arena, "these %zu samples", count);
}

const char *accuracy_headline(Arena *arena, const FactList *facts, const FactRecord *head) {
    const AccuracySummary summary = accuracy_summary(facts, head);
    if (!accuracy_ran(head)) {
        return summary.verdict == ACCURACY_RISKY ? "At risk, by the weights alone" : "Not known";
    }
    const char *samples = samples_text(arena, summary.samples);
    const char *format = formats[summary.format].name;
    const FactRecord *worst = conversion_result(facts, head, CONVERSION_ROUNDED).worst;
    switch (summary.verdict) {
    case ACCURACY_BROKEN:
        return arena_text(arena, "On %s, %s changes the answer", samples, format);
    case ACCURACY_DRIFTS:
        return is_blank(worst) || is_whole(worst)
                   ? arena_text(arena, "On %s, %s changes the output", samples, format)
                   : arena_text(arena, "On %s, %s changes the output by %s", samples, format,
                                error_text(arena, summary.error));
    case ACCURACY_RISKY:
        return arena_text(arena, "On %s, %s is at risk", samples, format);
    case ACCURACY_PARTLY_CHECKED:
        return arena_text(arena, "Only partly checked, with no alarm so far on %s", samples);
    case ACCURACY_SAFE:
        return arena_text(arena, "No alarm on %s", samples);
    case ACCURACY_NOT_CHECKED:
    case ACCURACY_VERDICT_COUNT:
        break;
    }
    return "Not known";
}
