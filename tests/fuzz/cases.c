// A file as a list of shapes and as a suite, in any encoding. What --dry-run prints must read back.
#include "cases/collect.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdio.h>
#include <string.h>

static bool collect(ArgumentKind kind, const char *path, Cases *cases, Error *error) {
    static ListedArgument argument;
    static const Options options = {
        .place = IN_RUN, .listed = &argument, .listed_count = 1, .dry_run = true};
    argument = (ListedArgument){kind, path, ""};
    return cases_collect(&options, cases, error);
}

// A list has no column for the cache, so two of a suite's cases may become one.
static bool is_all_warm(const Plan *plan) {
    bool warm = true;
    for (size_t i = 0; i < plan->count; i++) {
        warm &= plan->entries[i].settings.cache == CACHE_WARM;
    }
    return warm;
}

static void check_reads_back(const Plan *plan) {
    require(cases_print(plan) && fflush(stdout) == 0);
    Cases again;
    Error error;
    require(collect(ARGUMENT_SHAPE_LIST, "printed", &again, &error));
    require(again.plan.count == plan->count);
    for (size_t i = 0; i < plan->count; i++) {
        const Case *before = &plan->entries[i].subject;
        const Case *after = &again.plan.entries[i].subject;
        require(case_compare(before, after) == 0 && before->count == after->count);
    }
    cases_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // Both kinds of file may name others, which must not lie outside the working folder.
    if (memchr(data, '/', size)) {
        return 0;
    }
    const char *path = fuzz_file("input", data, size);
    static const ArgumentKind kinds[] = {ARGUMENT_SHAPE_LIST, ARGUMENT_SUITE};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Cases cases;
        Error error;
        require(freopen("printed", "w", stdout));
        if (!collect(kinds[i], path, &cases, &error)) {
            require_message(&error);
        } else if (is_all_warm(&cases.plan)) {
            check_reads_back(&cases.plan);
        }
        cases_free(&cases);
    }
    return 0;
}
