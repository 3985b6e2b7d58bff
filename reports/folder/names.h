// The names of the files that reports and comparisons write, relative to their folder.
#ifndef REPORTS_FOLDER_NAMES_H
#define REPORTS_FOLDER_NAMES_H

#include <stdbool.h>

typedef enum {
    NAMES_DOCUMENTS = 1 << 0,
    NAMES_PARTS = 1 << 1, // the plots and tables of one run
    NAMES_TREND = 1 << 2, // and those of many
    NAMES_KEEP_LISTS = 1 << 3,
    NAMES_COMPARISON = 1 << 4,
    NAMES_OF_A_RUN = NAMES_DOCUMENTS | NAMES_PARTS | NAMES_KEEP_LISTS,
    NAMES_OF_A_REPORT = NAMES_OF_A_RUN | NAMES_TREND
} NameKinds;

// Whether we could write a file of this name, as one of these kinds.
bool name_is_among(const char *name, NameKinds kinds);

#endif
