// Reads results.csv and predicted.csv back, by their columns' names.
#ifndef RESULTS_RESULTS_READER_H
#define RESULTS_RESULTS_READER_H

#include "results/facts.h"
#include "results/row.h"
#include "support/arena.h"

#include <limits.h>

// Start with `warn` alone set, or `facts` too.
typedef struct {
    void (*warn)(const Error *warning);
    FactList *facts; // optional: takes the analysis.csv beside each run
    RowList rows;
    Arena texts;               // what the rows borrow
    char facts_path[PATH_MAX]; // the last analysis.csv that was read
} ResultsReader;

// Adds the rows of a file, or of every run in a folder (see results_tree.h). Runs may have none.
// Rows that were read before may get a fuller device name (see migration.h), so rows that are to
// be matched need one reader.
bool results_read(ResultsReader *reader, const char *path, Error *error);
void results_reader_free(ResultsReader *reader);

#endif
