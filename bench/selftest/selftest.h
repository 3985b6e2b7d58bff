// The checks that precede every timing, on shapes that invite mistakes.
#ifndef SELFTEST_SELFTEST_H
#define SELFTEST_SELFTEST_H

#include "options/options.h"
#include "selftest/kernels.h"

// Prints what passed and what failed. False where something that was asked for is missing.
bool selftest_run(const Options *options, KernelBudget budget, TestCounts *counts);

#endif
