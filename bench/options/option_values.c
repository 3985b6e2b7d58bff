#include "options/option_values.h"

#include "backends/cpu/isa.h"
#include "backends/names.h"
#include "support/number_text.h"
#include "support/parse.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

typedef bool (*ItemParser)(char *item, void *value, Error *error);

static void *value_of(const Option *option, Options *options) {
    return (char *)options + option->offset;
}

bool value_switch(const Option *option, const char *text, Options *options, Error *error) {
    (void)text, (void)error;
    *(bool *)value_of(option, options) = true;
    return true;
}

bool value_what(const Option *option, const char *text, Options *options, Error *error) {
    What *whats = grow(options->whats, options->what_count, sizeof *whats, error);
    if (!whats) {
        return false;
    }
    options->whats = whats;
    whats[options->what_count++] = (What){option->what, text};
    return true;
}

bool value_folder(const Option *option, const char *text, Options *options, Error *error) {
    enum {
        LONGEST = 3800
    }; // leaves room in a path for the names inside it
    if (strcmp(text, "-") == 0) {
        return fail(error, "%s needs a folder: its files cannot go to standard output",
                    option->name);
    }
    *(const char **)value_of(option, options) = text;
    return strlen(text) <= LONGEST || fail(error, "a folder's name may have %d bytes", LONGEST);
}

static bool parse_list(const char *text, ItemParser parse, void *value, Error *error) {
    for (;; text++) {
        char item[64];
        const size_t length = strcspn(text, ",");
        text_format(item, sizeof item, "%.*s", (int)length, text);
        if (!parse(text_trim(item), value, error)) {
            return false;
        }
        text += length;
        if (*text == '\0') {
            return true;
        }
    }
}

static bool add_name(NameList *names, const char *name, Error *error) {
    return names_add(names, name) || fail(error, "a list may have at most %d names", MOST_NAMES);
}

static bool add_backend(char *item, void *names, Error *error) {
    const char *name = NULL;
    return backend_name_parse(item, &name, error) && add_name(names, name, error);
}

static bool add_implementation(char *item, void *names, Error *error) {
    const char *name = NULL;
    return implementation_name_parse(item, &name, error) && add_name(names, name, error);
}

static bool add_device(char *item, void *names, Error *error) {
    const char *backend = strsep(&item, ":");
    uint64_t index = 0;
    if (!item) {
        return fail(error, "'%s' is no device ID; `fp16bench devices` prints them, as in cpu:0",
                    backend);
    }
    if (!backend_name_parse(backend, &backend, error) ||
        !text_to_whole(item, "a device's number", 0, &index, error)) {
        return false;
    }
    Word id;
    text_format(id.text, sizeof id.text, "%s:%" PRIu64, backend, index);
    return add_name(names, id.text, error);
}

static bool add_as_typed(char *item, void *names, Error *error) {
    return add_name(names, item, error);
}

static bool add_source(char *item, void *set, Error *error) {
    size_t index = 0;
    const bool known = text_choose(item, "source", source_names, SOURCE_COUNT, &index, error);
    *(unsigned *)set |= 1U << index;
    return known;
}

static bool add_workload(char *item, void *set, Error *error) {
    Workload workload = 0;
    const bool known = workload_parse(item, &workload, error);
    *(unsigned *)set |= 1U << workload;
    return known;
}

static bool add_precision(char *item, void *set, Error *error) {
    Precision precision = PRECISION_FP32;
    const bool known = precision_parse(item, &precision, error);
    *(PrecisionSet *)set |= 1U << precision;
    return known;
}

bool value_backends(const Option *option, const char *text, Options *options, Error *error) {
    return parse_list(text, add_backend, value_of(option, options), error);
}

bool value_devices(const Option *option, const char *text, Options *options, Error *error) {
    return parse_list(text, options->place == IN_REPORT ? add_as_typed : add_device,
                      value_of(option, options), error);
}

bool value_implementations(const Option *option, const char *text, Options *options, Error *error) {
    return parse_list(text, add_implementation, value_of(option, options), error);
}

bool value_sources(const Option *option, const char *text, Options *options, Error *error) {
    return parse_list(text, add_source, value_of(option, options), error);
}

bool value_workloads(const Option *option, const char *text, Options *options, Error *error) {
    return parse_list(text, add_workload, value_of(option, options), error);
}

bool value_precisions(const Option *option, const char *text, Options *options, Error *error) {
    return parse_list(text, add_precision, value_of(option, options), error);
}

bool value_threads(const Option *option, const char *text, Options *options, Error *error) {
    uint64_t threads = 0;
    if (!text_to_whole(text, option->name, 1, &threads, error)) {
        return false;
    }
    *(size_t *)value_of(option, options) = threads;
    return threads <= MOST_THREADS || fail(error, "threads may be at most %d", MOST_THREADS);
}

bool value_isa(const Option *option, const char *text, Options *options, Error *error) {
    size_t index = 0;
    if (!text_choose(text, "instruction set", cpu_isa_names, CPU_ISA_COUNT, &index, error)) {
        return false;
    }
    *(const char **)value_of(option, options) = cpu_isa_names[index];
    return true;
}

bool value_inputs(const Option *option, const char *text, Options *options, Error *error) {
    size_t index = 0;
    const bool known = text_choose(text, "inputs", inputs_names, INPUTS_COUNT, &index, error);
    *(Inputs *)value_of(option, options) = (Inputs)index;
    return known;
}

bool value_cache(const Option *option, const char *text, Options *options, Error *error) {
    size_t index = 0;
    const bool known = text_choose(text, "cache", cache_names, CACHE_COUNT, &index, error);
    *(Cache *)value_of(option, options) = (Cache)index;
    return known;
}

bool value_layout(const Option *option, const char *text, Options *options, Error *error) {
    GemmLayout *layout = value_of(option, options);
    *layout = gemm_layout_of(text);
    return *layout != LAYOUT_UNSTATED ||
           fail(error, "%s must be row or column, not '%.60s'", option->name, text);
}

bool value_scale(const Option *option, const char *text, Options *options, Error *error) {
    double *scale = value_of(option, options);
    return text_to_real(text, option->name, scale, error) &&
           ((*scale >= LEAST_SCALE && *scale <= MOST_SCALE) ||
            fail(error, "scale must be from %s to %s, not '%s'", text_real(LEAST_SCALE).text,
                 text_real(MOST_SCALE).text, text));
}

bool value_seed(const Option *option, const char *text, Options *options, Error *error) {
    return number_to_whole(text, option->name, 0, value_of(option, options), error);
}

bool value_shard(const Option *option, const char *text, Options *options, Error *error) {
    return shard_parse(text, value_of(option, options), error);
}

bool value_seconds(const Option *option, const char *text, Options *options, Error *error) {
    double *seconds = value_of(option, options);
    return text_to_real(text, option->name, seconds, error) &&
           (*seconds >= 0 ||
            fail(error, "%s must not be negative, as '%s' is", option->name, text));
}

// As a factor: 10 and 10% both give 1.1.
bool value_percent(const Option *option, const char *text, Options *options, Error *error) {
    char number[64];
    double percent = 0;
    const size_t length = strlen(text);
    text_format(number, sizeof number, "%.*s", (int)length - (text[length - 1] == '%'), text);
    const bool ok =
        (text_to_real(number, option->name, &percent, error) && percent >= 0) ||
        fail(error, "%s must be a percentage, such as 10, not '%.60s'", option->name, text);
    *(double *)value_of(option, options) = 1 + percent / 100;
    return ok;
}

bool value_limit(const Option *option, const char *text, Options *options, Error *error) {
    double *seconds = value_of(option, options);
    *seconds = INFINITY;
    return strcasecmp(text, "inf") == 0 ||
           (text_to_real(text, option->name, seconds, error) && *seconds > 0) ||
           fail(error, "%s must be seconds above zero, or inf for no limit, not '%s'", option->name,
                text);
}
