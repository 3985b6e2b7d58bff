// A report on some of a job's shards must not pass for one on all of them.
#ifndef CLI_MISSING_SHARDS_H
#define CLI_MISSING_SHARDS_H

#include "results/row.h"

// Where all rows are from shards of one split, and some shard that had cases is not among them,
// `notice` gets a sentence on that. Otherwise it is empty.
bool missing_shards_describe(const RowList *rows, char *notice, size_t size, Error *error);

#endif
