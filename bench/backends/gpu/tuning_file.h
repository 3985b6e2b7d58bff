// The winner of a search, as a file in the cache.
#ifndef BACKENDS_GPU_TUNING_FILE_H
#define BACKENDS_GPU_TUNING_FILE_H

#include "backends/gpu/race.h"

// False where there is no such file, or it is damaged or names no candidate; it is then removed.
bool tuning_file_load(const char *name, const Ranking *ranking, Tuned *tuned);

// A failure is told on standard error, and costs only another search.
void tuning_file_save(const char *name, const Tuned *tuned);

#endif
