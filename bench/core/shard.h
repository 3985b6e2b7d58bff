// One of N shares of a run's cases.
#ifndef CORE_SHARD_H
#define CORE_SHARD_H

#include "support/error.h"

// All zeros is the whole run.
typedef struct {
    size_t number, count; // the first has number 1
} Shard;

bool shard_parse(const char *text, Shard *shard, Error *error); // "2/8"

#endif
