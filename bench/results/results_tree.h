// Finds results in a folder of runs or of shards, at any depth.
#ifndef RESULTS_RESULTS_TREE_H
#define RESULTS_RESULTS_TREE_H

#include "support/error.h"

#include <sys/stat.h>

// Start with the first three alone set.
typedef struct {
    bool (*take)(void *context, const char *file, Error *error);
    bool (*take_bare)(void *context, const char *folder, Error *error); // a run without results
    void *context;
    size_t found;         // runs, also those that left no row, and loose files
    struct stat *entered; // links may lead to a folder again, as `latest` does
    size_t entered_count;
} ResultsWalk;

// Visits the files in the order of their names: those of each run's folder, and elsewhere any CSV
// file that has our columns. Hidden folders, and whatever lies below a run's, are left out.
bool results_tree_walk(ResultsWalk *walk, const char *folder, Error *error);

#define SPEEDUPS_FILE_NAME "speedups.csv"

bool results_file_is_derived(const char *path); // it is a report's speedups.csv

#endif
