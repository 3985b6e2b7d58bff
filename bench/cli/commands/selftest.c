// fp16bench selftest: is every kernel right on this machine?
#include "selftest/selftest.h"
#include "cli/command.h"
#include "support/clock.h"
#include "support/parse.h"
#include "support/version.h"

#define KERNELS_VARIABLE "FP16BENCH_SELFTEST_KERNELS"
// By then the GPUs' tiles have to make way for the rest, so that it all takes under a minute.
#define TILES_UNTIL_S 50.0

Exit selftest_with_tiles_until(const Options *options, double seconds) {
    KernelBudget budget = {clock_seconds() + seconds, UINT64_MAX};
    const char *kernels = getenv(KERNELS_VARIABLE);
    Error error;
    if (kernels && kernels[0]) {
        budget.deadline_s = INFINITY;
        if (!text_to_whole(kernels, KERNELS_VARIABLE, 0, &budget.kernels, &error)) {
            complain(&error);
            return EXIT_USAGE;
        }
    }
    TestCounts counts = {0, 0};
    print("fp16bench %s selftest\n", version_text());
    const bool is_complete = selftest_run(options, budget, &counts);
    print("%zu passed, %zu failed\n", counts.passed, counts.failed);
    return command_exit_code(counts.failed > 0, !is_complete || counts.passed == 0);
}

Exit command_selftest(const Options *options) {
    if (options->full) {
        return command_selftest_full(options);
    }
    if (options->out || options->listed_count > 0) {
        say("fp16bench: selftest takes --%s only with --full", options->out ? "out" : "suite");
        return EXIT_USAGE;
    }
    return selftest_with_tiles_until(options, TILES_UNTIL_S);
}
