// fp16bench suites: the built-in suites, each with the question that it answers.
#include "cases/collect.h"
#include "cli/command.h"

static bool print_suite(const char *name, Error *error) {
    const Options options = {.listed = &(ListedArgument){ARGUMENT_SUITE, name, ""},
                             .listed_count = 1};
    Suite suite;
    Cases cases = {.plan.count = 0};
    const bool ok = suite_read(name, NULL, &suite, error) && cases_collect(&options, &cases, error);
    if (ok) {
        print("%-9s %3zu cases  %s\n", name, cases.plan.count, suite.question);
    }
    cases_free(&cases);
    suite_free(&suite);
    return ok;
}

Exit command_suites(const Options *options) {
    const char *names[MOST_BUILT_IN_SUITES];
    const size_t count = suite_names(names);
    (void)options;
    for (size_t i = 0; i < count; i++) {
        Error error;
        if (!print_suite(names[i], &error)) {
            complain(&error);
            return EXIT_FAILED;
        }
    }
    return EXIT_DONE;
}
