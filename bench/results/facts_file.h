// analysis.csv: a line for each fact.
#ifndef RESULTS_FACTS_FILE_H
#define RESULTS_FACTS_FILE_H

#include "results/facts.h"

#define FACTS_FILE_NAME "analysis.csv"

typedef enum {
    FACT_COLUMN_SCHEMA,
    FACT_COLUMN_RECORD,
    FACT_COLUMN_TOPIC,
    FACT_COLUMN_SUBJECT,
    FACT_COLUMN_ITEM,
    FACT_COLUMN_FACT,
    FACT_COLUMN_VALUE,
    FACT_COLUMN_TEXT,
    FACT_COLUMN_RUN,
    FACT_COLUMN_COUNT
} FactColumn;

extern const char *const fact_column_names[FACT_COLUMN_COUNT];

// The file appears whole or not at all. With no facts there is none.
bool facts_file_write(const FactList *list, const char *run_id, const char *folder, Error *error);
bool facts_file_remove(const char *folder, Error *error); // if there is one
bool facts_file_exists(const char *folder);

// Whether a file's text ends as that run would have ended it.
bool facts_file_is_of_run(const char *text, const char *run_id);

#endif
