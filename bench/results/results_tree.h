// Finds results in a folder of nights or of shards, at any depth.
#ifndef RESULTS_RESULTS_TREE_H
#define RESULTS_RESULTS_TREE_H

#include "support/error.h"

typedef struct {
    bool (*take)(void *context, const char *file, Error *error);
    void *context;
} TreeVisitor;

// Visits the files in the order of their names: those of each run's folder, and elsewhere any CSV
// file that has our columns. Hidden folders, and whatever lies below a run's, are left out.
// `found` counts the runs, also those that left no row, and the loose files.
bool results_tree_walk(const char *folder, const TreeVisitor *visitor, size_t *found, Error *error);

#endif
