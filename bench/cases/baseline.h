// --like OLD: a run repeats a baseline's cases, where and how it ran them, and its tuned kernels.
#ifndef CASES_BASELINE_H
#define CASES_BASELINE_H

#include "options/options.h"
#include "results/results_reader.h"
#include "support/arena.h"

// All zeros is none.
typedef struct {
    ResultsReader reader;
    Arena arena;
    const char *path; // files of operands are looked for beside it
    Track *tracks;    // those that a new run must have, by case
    size_t count;
} Baseline;

// Reads what --like names, if anything, and fills in what the selection leaves open. Free it after
// a failure too.
bool baseline_read(const Options *options, Baseline *baseline, Selection *selection, Error *error);
void baseline_free(Baseline *baseline);

const char *baseline_run_id(const Baseline *baseline); // of its latest run; "" for none
BaselineCase baseline_find(const Baseline *baseline, const Case *subject, Cache cache);

#endif
