// Fills in the columns that rows of version 0.2.0 and before lack. This is the one place that reads
// meaning out of a reason, an algorithm or a command line.
#ifndef RESULTS_MIGRATION_H
#define RESULTS_MIGRATION_H

#include "results/row.h"

// Room for the texts that a migrated row borrows.
typedef struct {
    char device[256], driver[512], device_name[256];
} MigratedTexts;

// Changes nothing that the row already has.
void migrate_row(Row *row, MigratedTexts *texts);

#endif
