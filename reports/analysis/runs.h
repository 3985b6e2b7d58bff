// Which rows count where one device was run several times. A machine drifts between runs, so the
// fastest times of two runs must not make a speedup. Each function reorders the rows.
#ifndef REPORTS_ANALYSIS_RUNS_H
#define REPORTS_ANALYSIS_RUNS_H

#include "history/row_order.h"

size_t runs_count(const Row **rows, size_t count);

// Of one case's rows, keeps the latest run that has a speedup of its own. A precision that it lacks
// comes from the latest run that has no fp32 time. Returns how many rows are left.
size_t runs_keep_latest(const Row **rows, size_t count);

// Whether one kind of device's rows are one job that went over several hosts: shards, or a run that
// was resumed. The hosts must have the same software, and no case timed on two.
bool runs_share_a_job(const Row **rows, size_t count);

// Whether they are a baseline and its repeats from day to day, on whichever runner or in a
// container with a new name each time.
bool runs_repeat_daily(const Row **rows, size_t count);

#endif
