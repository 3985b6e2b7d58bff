// analysis.csv: a line for each fact.
#ifndef RESULTS_FACTS_FILE_H
#define RESULTS_FACTS_FILE_H

#include "results/facts.h"

#define FACTS_FILE_NAME "analysis.csv"

// The file appears whole or not at all. With no facts there is none.
bool facts_file_write(const FactList *list, const char *run_id, const char *folder, Error *error);
bool facts_file_remove(const char *folder, Error *error); // if there is one
bool facts_file_exists(const char *folder);

// Whether a file's text ends as that run would have ended it.
bool facts_file_is_of_run(const char *text, const char *run_id);

// Adds the file's facts, under origins of their own.
bool facts_file_read(FactList *list, const char *path, Error *error);

#endif
