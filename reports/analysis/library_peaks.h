// Our own kernel measures a device's peak, but cannot use every instruction that a vendor's library
// can: WMMA gets about two thirds of an H100's tensor rate, and a quarter of a B200's.
#ifndef REPORTS_ANALYSIS_LIBRARY_PEAKS_H
#define REPORTS_ANALYSIS_LIBRARY_PEAKS_H

#include "results/row.h"
#include "support/arena.h"

// Where a library beat the peak, its best rate becomes that of all the rows of that run, device and
// precision, and `peak_impl` names it.
void raise_peaks_to_libraries(Arena *arena, Row *rows, size_t count);

#endif
