#include "reports/document/wording.h"

#include "support/unicode.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

Word word_figure(double value) {
    Word word = {""};
    if (isnan(value)) {
        return word;
    }
    if (value >= 1e9 || (value > 0 && value < 0.09995)) {
        text_format(word.text, sizeof word.text, "%.2g", value);
    } else {
        text_format(word.text, sizeof word.text, "%.*f", (value < 99.95) + (value < 9.995), value);
    }
    return word;
}

Word word_ratio(double ratio) {
    Word word = word_figure(ratio);
    text_append(word.text, sizeof word.text, "%s", isnan(ratio) ? "" : "x");
    return word;
}

Word word_error(double error) {
    Word word = {""};
    if (!isnan(error)) {
        text_format(word.text, sizeof word.text, error == 0 ? "%.0f" : "%.1e", error);
    }
    char *mark = strchr(word.text, 'e');
    if (mark) {
        const long exponent = strtol(mark + 1, NULL, 10);
        *mark = '\0';
        text_append(word.text, sizeof word.text, "e%ld", exponent);
    }
    return word;
}

Word word_seconds(double seconds) {
    return isnan(seconds) ? (Word){""} : text_seconds(seconds);
}

Word word_bytes(double bytes) {
    return isnan(bytes) ? (Word){""} : text_bytes(bytes);
}

Word word_count(size_t count, const char *noun) {
    Word word;
    text_format(word.text, sizeof word.text, "%zu %s%s", count, noun, count == 1 ? "" : "s");
    return word;
}

const char *list_separator(size_t index, size_t count) {
    if (index == 0) {
        return "";
    }
    return index + 1 == count ? " and " : ", ";
}

const char *case_shape(Arena *arena, const DeviceResults *device, const Case *subject) {
    const Problem *problem = &subject->problem;
    char unusual[96 + sizeof(BriefOperands)] = "";
    if (subject->operands[0] && !subject->network[0]) {
        text_format(unusual, sizeof unusual, " %s", operands_in_brief(subject->operands).text);
    } else if (problem->inputs != device->usual->inputs) {
        text_append(unusual, sizeof unusual, " %s", inputs_names[problem->inputs]);
    }
    if (problem->scale != device->usual->scale) {
        text_append(unusual, sizeof unusual, " scale=%s", text_real(problem->scale).text);
    }
    if (problem->seed != device->usual->seed) {
        text_append(unusual, sizeof unusual, " seed=%" PRIu64, problem->seed);
    }
    return arena_text(arena, "%s%s", shape_brief(&problem->shape).text, unusual);
}

const char *case_in_brief(Arena *arena, const DeviceResults *device, const Case *subject) {
    return arena_text(arena, "%s %s", workloads[subject->problem.shape.workload]->title,
                      case_shape(arena, device, subject));
}

const char *case_name(Arena *arena, const DeviceResults *device, const Case *subject) {
    const char *brief = case_in_brief(arena, device, subject);
    return *subject->label ? arena_text(arena, "%s \"%s\"", brief, subject->label) : brief;
}

const char *precision_list(Arena *arena, const bool chosen[PRECISION_COUNT]) {
    size_t count = 0;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        count += chosen[precision];
    }
    const char *list = "";
    size_t index = 0;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        if (chosen[precision]) {
            list = arena_text(arena, "%s%s%s", list, list_separator(index++, count),
                              precisions[precision].name);
        }
    }
    return list;
}

const char *shorten(Arena *arena, const char *text, size_t columns) {
    text = arena_text(arena, "%s", text);
    const size_t width = unicode_width(text);
    const size_t tail = columns / 2;
    return width <= columns
               ? text
               : arena_text(arena, "%.*s\u2026%s", (int)unicode_fit(text, columns - tail - 1), text,
                            text + unicode_fit(text, width - tail + 1));
}

const char *interval_text(Arena *arena, double low, double high) {
    return isnan(low + high)
               ? "no interval"
               : arena_text(arena, "%s to %s", word_figure(low).text, word_figure(high).text);
}

const char *rate_text(Arena *arena, double gain) {
    return gain > 0 && gain < 0.5 ? arena_text(arena, "1/%.0f of fp32's rate", 1 / gain)
                                  : arena_text(arena, "%.1fx fp32's rate", gain);
}

const char *arithmetic_name(Precision precision) {
    return precisions[precision].needs_tensor_cores ? "tensor cores" : "half arithmetic";
}

const char *doubt_of(const DeviceResults *device) {
    return device->modelled ? "the model's uncertainty" : "the noise";
}

const char *kernel_name(const Row *row) {
    // A card that borrows its constants has "as LIBRARY on ARCHITECTURE", which is no name.
    const bool named = *row->library && strncmp(row->library, "as ", strlen("as ")) != 0;
    if (row->source == SOURCE_MODELLED) {
        return named ? row->library : "modelled";
    }
    return row->impl;
}

const char *device_setting(Arena *arena, const DeviceResults *device) {
    const Row *row = device->earliest;
    const bool threaded = row->threads >= 1;
    return arena_text(arena, "%s, %s cache%s%s", source_names[row->source], cache_names[row->cache],
                      threaded ? ", " : "",
                      threaded ? word_count((size_t)row->threads, "thread").text : "");
}

const char *operands_text(Arena *arena, const Problem *problem) {
    return arena_text(arena, "%s inputs, scale %s, seed %" PRIu64, inputs_names[problem->inputs],
                      text_real(problem->scale).text, problem->seed);
}
