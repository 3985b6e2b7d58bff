// Reads analysis.csv back.
#ifndef RESULTS_FACTS_READER_H
#define RESULTS_FACTS_READER_H

#include "results/facts.h"

// Adds the facts of a file's text, under origins of their own.
bool facts_read_text(FactList *list, const char *name, const char *text, Error *error);

// Adds those of the analysis.csv in a run's folder or beside a results file, where there is one.
bool facts_read_beside(FactList *list, const char *path, Error *error);

#endif
