#include "reports/gate/circumstances.h"

#include "reports/document/wording.h"

#include <string.h>

#define CLOCK_CHANGE 1.03 // boost clocks wander by less

typedef enum {
    ASPECT_DRIVER,
    ASPECT_LIBRARY,
    ASPECT_VERSION,
    ASPECT_SYSTEM,
    ASPECT_HOST,
    ASPECT_ID,
    ASPECT_ARITHMETIC,
    ASPECT_ALGORITHM,
    ASPECT_THROTTLE,
    ASPECT_CLOCK, // from here on they are numbers
    ASPECT_MEMORY_CLOCK,
    ASPECT_NEIGHBOURS,
    ASPECT_COUNT
} Aspect;

_Static_assert((int)ASPECT_COUNT <= (int)MOST_ASPECTS, "callers make room for the phrases");

static const char *const aspect_names[ASPECT_COUNT] = {
    "driver",     "library",   "fp16bench",  "system", "host",         "device ID",
    "arithmetic", "algorithm", "throttling", "clock",  "memory clock", "other processes"};

typedef struct {
    const char *text;
    int length;    // of the part that counts
    double number; // where there is no text
} Value;

// How a tile came to be chosen, as in "(tuned)", is no change of algorithm.
static int without_origin(const char *algorithm) {
    const char *bracket = strrchr(algorithm, '(');
    const bool has_origin = bracket && bracket > algorithm && strstr(algorithm, " lanes=");
    return has_origin ? (int)(bracket - 1 - algorithm) : (int)strlen(algorithm);
}

static Value value_of(Aspect aspect, const Row *row) {
    const Result *result = &row->result;
    const Conditions *conditions = &result->conditions;
    const char *const texts[ASPECT_COUNT] = {row->driver,
                                             row->library,
                                             row->version,
                                             row->system,
                                             row->host,
                                             row->device_id,
                                             arithmetic_names[result->arithmetic],
                                             result->algorithm,
                                             conditions->throttle};
    const double numbers[ASPECT_COUNT] = {[ASPECT_CLOCK] = conditions->clock_mhz,
                                          [ASPECT_MEMORY_CLOCK] = conditions->memory_clock_mhz,
                                          [ASPECT_NEIGHBOURS] = conditions->other_processes};
    const char *text = texts[aspect];
    if (!text) {
        return (Value){NULL, 0, numbers[aspect]};
    }
    return (Value){text, aspect == ASPECT_ALGORITHM ? without_origin(text) : (int)strlen(text), 0};
}

// What only one side knows is no change.
static bool differ(Value a, Value b) {
    if (!a.text || !b.text) {
        return a.number > CLOCK_CHANGE * b.number || b.number > CLOCK_CHANGE * a.number;
    }
    return a.length > 0 && b.length > 0 &&
           (a.length != b.length || memcmp(a.text, b.text, (size_t)a.length) != 0);
}

static const char *value_text(Arena *arena, Aspect aspect, Value value) {
    return value.text ? arena_text(arena, "\"%.*s\"", value.length, value.text)
                      : arena_text(arena, "%.0f%s", value.number,
                                   aspect == ASPECT_NEIGHBOURS ? "" : " MHz");
}

size_t what_else_changed(Arena *arena, const RowPair *pairs, size_t count, const char **phrases) {
    size_t told = 0;
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        const RowPair *example = NULL;
        size_t rows = 0;
        for (const RowPair *pair = pairs; pair < pairs + count; pair++) {
            if (differ(value_of(aspect, pair->before), value_of(aspect, pair->now))) {
                example = example ? example : pair;
                rows++;
            }
        }
        if (example) {
            phrases[told++] = arena_text(
                arena, "%s%s from %s to %s", aspect_names[aspect],
                rows == count ? ""
                              : arena_text(arena, " in %s%s", word_count(rows, "row").text,
                                           rows > 1 ? ", the first" : ""),
                value_text(arena, aspect, value_of(aspect, example->before)),
                value_text(arena, aspect, value_of(aspect, example->now)));
        }
    }
    return told;
}
