// Gives OpenCL rows of version 0.2.0 and before the names that their devices have now.
#ifndef RESULTS_STORED_NAMES_H
#define RESULTS_STORED_NAMES_H

#include "results/row.h"

bool row_is_of_opencl(const Row *row);

// AMD's boards were named without their chips. Such a row takes the name of the first row that has
// the same board with a chip. A name with no model number, "AMD Radeon Graphics", serves many
// chips, so there the host and the device's ID must be the same too.
bool stored_names_add_chips(RowList *list, Error *error);

#endif
