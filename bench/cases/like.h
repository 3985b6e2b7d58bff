// --like OLD: a run repeats a baseline's cases, where and how it ran them, and its tuned kernels.
#ifndef CASES_LIKE_H
#define CASES_LIKE_H

#include "cases/gathering.h"

// Reads the baseline into `options->like`, if one is named, and fills in what the selection leaves
// open. Free it after a failure too.
bool like_read(Options *options, Error *error);
void like_free(Like *like);

const char *like_run_id(const Like *like); // of the baseline's latest run; "" for NULL

// Adds its cases, and gives every entry so far its precedents, which last as long as `like`.
bool gather_like(Gathering *gathering, const Like *like, Error *error);

#endif
