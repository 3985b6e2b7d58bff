// A machine's share of a plan.
#ifndef CASES_SHARD_H
#define CASES_SHARD_H

#include "core/shard.h"
#include "run/plan.h"

// Leaves the plan with the shard's entries, which may be none, in the order that they had. The
// split follows from the entries alone: not from their order, and not from the machine.
bool shard_keep(Shard shard, Plan *plan, Error *error);

#endif
