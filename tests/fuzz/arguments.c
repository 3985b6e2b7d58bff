// A command line, one argument to a line: options, their values, and shapes.
#include "core/shape.h"
#include "options/options.h"
#include "support/parse.h"
#include "support/text.h"
#include "tests/fuzz/support/fuzz.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ARGUMENTS = 32
};

static void check_shape(Workload workload, const char *text) {
    Shape shape;
    Shape again;
    Error error;
    if (!shape_parse(workload, text, &shape, &error)) {
        require_message(&error);
        return;
    }
    require(shape_flops(&shape) >= 1 && isfinite(shape_flops(&shape)));
    require(shape_parse(workload, shape_text(&shape).text, &again, &error));
    require(shape_compare(&shape, &again) == 0);
}

static void check_number(const char *text) {
    double value = 0;
    double again = 0;
    Error error;
    if (text_to_real(text, "it", &value, &error)) {
        require(text_to_real(text_real(value).text, "it", &again, &error) && again == value);
    }
    uint64_t whole = 0;
    require(!text_to_whole(text, "it", 0, &whole, &error) || (double)whole == value);
}

static void check_options(char *const *arguments, Place place) {
    Options options = {.listed = NULL};
    Error error;
    if (options_parse(arguments, place, &options, &error)) {
        const CaseSettings settings = settings_overlay(settings_default(), &options.settings);
        require(settings.scale > 0 && settings.inputs < INPUTS_COUNT);
        require(settings.run.precisions != 0 && settings.run.cache < CACHE_COUNT);
        require(settings.run.rule.min_s <= settings.run.rule.max_s);
    } else {
        require_message(&error);
    }
    free(options.listed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    char *arguments[MOST_ARGUMENTS + 1] = {NULL};
    char *rest = text;
    for (size_t i = 0; rest && i < MOST_ARGUMENTS; i++) {
        arguments[i] = strsep(&rest, "\n");
        check_number(arguments[i]);
        for (Workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
            check_shape(workload, arguments[i]);
        }
    }
    static const Place places[] = {IN_RUN, IN_PREDICT, IN_REPORT, IN_COMPARE};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        check_options(arguments, places[i]);
    }
    free(text);
    return 0;
}
