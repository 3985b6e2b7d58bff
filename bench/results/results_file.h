// results.csv or predicted.csv. It appears with its first row, and each row goes out in one write.
#ifndef RESULTS_RESULTS_FILE_H
#define RESULTS_RESULTS_FILE_H

#include "results/row.h"

#include <limits.h>
#include <sys/types.h>

extern const char *const results_file_names[SOURCE_COUNT];

// Beside them: what the run set out to do. A shard that has no cases leaves only this.
#define PLAN_FILE_NAME "fp16bench.plan"

// All zeros is closed.
typedef struct {
    bool open;
    char path[PATH_MAX];
    int descriptor;
    off_t length;
    size_t rows;
} ResultsFile;

// Names the file, and touches nothing. Returns whether something has that name already.
bool results_file_name(ResultsFile *file, const char *folder, Source source);

// Opens a file that a run left, adds its whole rows to `rows`, and cuts off a torn one. They borrow
// from `text`, which is for free(). A file that is refused stays as it is.
bool results_file_reopen(ResultsFile *file, const char *run_id, RowList *rows, char **text,
                         Error *error);

// It never replaces a file.
bool results_file_add(ResultsFile *file, const Row *row, Error *error);

// Puts the row in the place of the file's row `index`, from 0. However the program ends, the file
// has one of the two.
bool results_file_replace(ResultsFile *file, size_t index, const Row *row, Error *error);

// A file with no rows is removed, so that it does not stand in the way of the next attempt.
bool results_file_close(ResultsFile *file, Error *error);

#endif
