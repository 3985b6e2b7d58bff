// What a run leaves for people to read.
#ifndef REPORTS_REPORT_H
#define REPORTS_REPORT_H

#include "reports/analysis/devices.h"
#include "reports/document/preface.h"
#include "reports/folder/file_kinds.h"

#include <stdio.h>

// Prints the speedup and error of each case, a table for each device. False: it could not write.
bool report_print_table(FILE *stream, const Row *rows, size_t count, Error *error);

// The verdict on each network, if there are any.
bool report_print_verdicts(FILE *stream, const Row *rows, size_t count, const FactList *facts,
                           Error *error);

// The rows as they may be published, and the conclusions from them.
typedef struct Report Report;

// Takes the private names out of the rows themselves, whose texts then last only until the report
// is closed. NULL on failure.
Report *report_open(Row *rows, size_t count, Preface preface, Error *error);
void report_close(Report *report);

// Writes the documents, plots, tables and data into `folder`, in place of our earlier ones. Where
// the plots cannot be drawn the text is still written, it succeeds, and `warning` (else left ok)
// says why and what to do.
bool report_write(Report *report, const char *folder, Error *warning, Error *error);

// Only speedups.csv, summary.json and any keep lists.
bool report_write_data(Report *report, const char *folder, Error *error);
FileKinds report_data_files(const FactList *facts);

// What to use, and then the question and its answer.
bool report_print_answer(Report *report, FILE *stream, Error *error);
bool report_print_json(Report *report, FILE *stream, Error *error); // as summary.json

#endif
