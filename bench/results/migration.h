// Fills in the columns that rows of version 0.2.0 and before lack. This is the one place that reads
// meaning out of a reason, an algorithm or a command line.
#ifndef RESULTS_MIGRATION_H
#define RESULTS_MIGRATION_H

#include "results/row.h"
#include "support/arena.h"

// Which of a row's cells had any text, readable or not.
typedef struct {
    bool reason_code, shard;
} FilledCells;

// A later row only gets back the shard or the `inexact` that a spreadsheet has made unreadable.
// The row borrows new texts from `texts`, which keeps a lack of memory.
void migrate_row(Row *row, FilledCells filled, Arena *texts);

// AMD's boards were named without their chips. Such a row takes the name of the first row that has
// the same board with a chip. A name with no model number, "AMD Radeon Graphics", serves many
// chips, so there the host and the device's ID must be the same too.
bool migrate_device_names(RowList *list, Error *error);

#endif
