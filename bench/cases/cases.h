// Turns the command line's suites, shapes and shape lists into a plan.
#ifndef CASES_CASES_H
#define CASES_CASES_H

#include "input/notes.h"
#include "options/options.h"
#include "predict/gpus.h"
#include "results/facts.h"
#include "run/plan.h"

typedef struct {
    Plan plan;
    GpuList cards;                   // to model: those of --gpu, or else those that the suites name
    FactList facts;                  // for analysis.csv
    struct LoadedOperands *operands; // the files that have been read
    Notes notes;
} Cases;

// Free them after a failure too.
bool cases_gather(const Options *options, Cases *cases, Error *error);
void cases_free(Cases *cases);

// Says on standard error what the readers left out or assumed.
void cases_tell(const Cases *cases);

// Prints the cases as the CSV that --shapes reads. False where standard output failed.
bool cases_print(const Plan *plan);

#endif
