// Which rows count where one device was run several times. A machine drifts between runs, so the
// fastest times of two runs must not make a speedup.
#ifndef REPORTS_RUNS_H
#define REPORTS_RUNS_H

#include "reports/comparison.h"

// Both reorder the rows.
size_t runs_count(Comparison *all, size_t count);

// Of one case's rows, keeps the latest run that has a speedup of its own. A precision that it lacks
// comes from the latest run that has no fp32 time. Returns how many rows are left.
size_t runs_keep_latest(Comparison *all, size_t count);

// Whether one kind of device's rows are one job that went over several hosts: shards, or a run that
// was resumed. The hosts must have the same software, and no case in common. Reorders the rows.
bool runs_share_a_job(Comparison *all, size_t count);

#endif
