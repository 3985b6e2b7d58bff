// Reads back a results file that a run was writing when it was stopped. Text comes back
// byte for byte, as keys need, where the reader of users' files would tidy it.
#ifndef RESULTS_RECOVERY_H
#define RESULTS_RECOVERY_H

#include "results/row.h"

// Adds the whole rows of `text`, which they then borrow from. `length` is the bytes that they and
// the header take, or 0 where there is no row; what follows is a torn line.
bool recovery_read(char *text, RowList *rows, size_t *length, Error *error);

#endif
