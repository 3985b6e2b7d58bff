#include "reports/document/track_wording.h"

#include "core/backend_info.h"
#include "core/kernel_origin.h"
#include "reports/document/wording.h"

#define CLOCK_CHANGE 1.03 // boost clocks wander by less

const char *track_setting(Arena *arena, const Track *track) {
    const Row *row = track->latest;
    return arena_text(arena, "%s, %s %s%s%s%s", row->device,
                      track->is_twin ? row->device_id : row->backend, row->impl,
                      row->threads >= 1 ? arena_text(arena, ", %.0f thread%s", row->threads,
                                                     row->threads > 1 ? "s" : "")
                                        : "",
                      row->cache == CACHE_COLD ? ", cold cache" : "",
                      row->source == SOURCE_MODELLED ? ", modelled" : "");
}

static const Problem usual = {.inputs = INPUTS_UNIFORM, .scale = 1, .seed = 1};

const char *track_row_name(Arena *arena, const Track *track) {
    const Case *subject = &track->latest->subject;
    const Problem *problem = &subject->problem;
    const bool is_usual = problem->inputs == usual.inputs && problem->scale == usual.scale &&
                          problem->seed == usual.seed;
    return arena_text(arena, "%s %s %s%s%s%s%s", workloads[problem->shape.workload]->name,
                      shape_text(&problem->shape).text, precisions[track->latest->precision].name,
                      wrap_text(arena, " \"", subject->label, "\""),
                      is_usual ? "" : wrap_text(arena, " (", operands_text(arena, problem), ")"),
                      wrap_text(arena, " on ", subject->operands, ""),
                      wrap_text(arena, " of ", subject->network, ""));
}

const char *track_case(Arena *arena, const Track *track) {
    const Case *subject = &track->latest->subject;
    const char *values = case_checks_a_layer(subject) ? subject->operands : ""; // else in the name
    return arena_text(arena, "%s%s%s", case_name(arena, &usual, subject),
                      wrap_text(arena, " on ", operands_in_brief(values).text, ""),
                      wrap_text(arena, " of ", file_base_name(subject->network), ""));
}

const char *track_precision(Arena *arena, const Track *track) {
    const Row *row = track->latest;
    return arena_text(arena, "%s%s", precisions[row->precision].name,
                      row->result.arithmetic == ARITHMETIC_EMULATED ? " emulated" : "");
}

typedef struct {
    const char *name;
    const char *text; // NULL for a number
    size_t length;    // of the part of the text that counts
    double number;
    const char *unit;
} EnvironmentValue;

static EnvironmentValue as_text(const char *name, const char *text) {
    return (EnvironmentValue){.name = name, .text = text, .length = strlen(text)};
}

// How one of our GPU kernels came to be chosen is no change of algorithm.
static EnvironmentValue algorithm_of(const Row *row) {
    EnvironmentValue algorithm = as_text("algorithm", row->result.algorithm);
    if (strcmp(row->impl, "builtin") == 0 && !backend_is_host(row->backend)) {
        algorithm.length = algorithm_length_without_origin(algorithm.text);
    }
    return algorithm;
}

static EnvironmentValue environment_value(const Row *row, size_t which) {
    const Conditions *conditions = &row->result.conditions;
    const EnvironmentValue all[ENVIRONMENT_VALUE_COUNT] = {
        as_text("driver", row->driver),
        as_text("library", row->library),
        as_text("fp16bench", row->version),
        as_text("system", row->system),
        as_text("host", row->host),
        as_text("device ID", row->device_id),
        as_text("arithmetic", arithmetic_names[row->result.arithmetic]),
        algorithm_of(row),
        as_text("throttling", conditions->throttle),
        {.name = "clock", .number = conditions->clock_mhz, .unit = " MHz"},
        {.name = "memory clock", .number = conditions->memory_clock_mhz, .unit = " MHz"},
        {.name = "other processes", .number = conditions->other_processes, .unit = ""}};
    return all[which];
}

// What only one side knows is no change.
static bool differ(EnvironmentValue a, EnvironmentValue b) {
    if (!a.text || !b.text) {
        return a.number > CLOCK_CHANGE * b.number || b.number > CLOCK_CHANGE * a.number;
    }
    return a.length > 0 && b.length > 0 &&
           (a.length != b.length || memcmp(a.text, b.text, a.length) != 0);
}

static const char *value_text(Arena *arena, EnvironmentValue value) {
    return value.text ? arena_text(arena, "\"%.*s\"", (int)value.length, value.text)
                      : arena_text(arena, "%.0f%s", value.number, value.unit);
}

const char *environment_change(Arena *arena, size_t which, const RowPair *pairs, size_t count) {
    const RowPair *example = NULL;
    size_t rows = 0;
    for (const RowPair *pair = pairs; pair < pairs + count; pair++) {
        if (differ(environment_value(pair->before, which), environment_value(pair->now, which))) {
            example = example ? example : pair;
            rows++;
        }
    }
    if (!example) {
        return NULL;
    }
    const EnvironmentValue before = environment_value(example->before, which);
    const char *from = value_text(arena, before);
    const char *to = value_text(arena, environment_value(example->now, which));
    if (rows == count || rows == 1) {
        return arena_text(arena, rows == count ? "%s from %s to %s" : "%s in 1 row from %s to %s",
                          before.name, from, to);
    }
    return arena_text(arena, "%s in %zu rows, the first from %s to %s", before.name, rows, from,
                      to);
}
