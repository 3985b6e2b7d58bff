// The kinds of file that reports and comparisons write, by their names within the folder.
#ifndef REPORTS_FOLDER_FILE_KINDS_H
#define REPORTS_FOLDER_FILE_KINDS_H

#include <stdbool.h>

typedef enum {
    FILES_DOCUMENTS = 1 << 0,
    FILES_PARTS = 1 << 1, // the plots and tables of one run
    FILES_TREND = 1 << 2, // and those of many
    FILES_KEEP_LISTS = 1 << 3,
    FILES_COMPARISON = 1 << 4,
    FILES_DATA = 1 << 5, // for programs; written with --no-report too
    FILES_OF_A_RUN = FILES_DOCUMENTS | FILES_DATA | FILES_PARTS | FILES_KEEP_LISTS,
    FILES_OF_A_REPORT = FILES_OF_A_RUN | FILES_TREND
} FileKinds;

// Whether we could write a file of this name, as one of these kinds.
bool file_is_among(const char *name, FileKinds kinds);

extern const char *const picture_endings[3]; // of what a plot's script draws

#endif
