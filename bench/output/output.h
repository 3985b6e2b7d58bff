// The output folder: its CSV files, filled a row at a time, and its report.
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include "cases/cases.h"
#include "output/claim.h"
#include "reports/report.h"
#include "results/results_file.h"
#include "run/supervisor/resumed.h"

typedef struct {
    const Options *options;
    Provenance provenance;
    char folder[PATH_MAX];
    ResultsFile files[SOURCE_COUNT]; // measured and modelled rows never share one
    Claim claim;
    bool has_begun; // the folder is this run's, and there are cases to run
    RowList rows;   // measured first
    // What a resumed run had written.
    RowList recovered;
    char *recovered_texts[SOURCE_COUNT];
    ResumedRows earlier;
    const FactList *facts;
    bool failed; // a row, or some output
} Output;

// Makes or resumes the folder, and finds out whether it can be written. After EXIT_DONE, the work
// ends with output_finish. Free the output after a failure too.
Exit output_open(Output *output, const Cases *cases);
void output_free(Output *output);

bool output_print_plan_hash(const Cases *cases); // false after a message

// Says the error, and remembers that there was one.
void output_fail(Output *output, const Error *error);

// Completes the row with the facts of the run, and writes it, in place of one that is measured
// again. Its text must outlive the output.
bool output_add(Output *output, Row *row, Error *error);

// Puts the rows of one source that a resumed run had written among `rows`.
bool output_recall(Output *output, Source source);

// Adds the modelled rows of the plan's cases. False where an error or a signal ended it early.
bool output_predict(Output *output, const Plan *plan, const GpuList *cards);

// Closes the files, and says where they are. A `complete` run also gets its report, with `notice`,
// if there is one, at the top.
void output_finish(Output *output, bool complete, const char *notice);

// Writes the report into `folder`, or only its data where the options say so, or nothing where
// `folder` is NULL. Then it prints the answer or the JSON. It says what went wrong.
// The rows' texts are gone afterwards.
Exit output_report(const Options *options, const char *folder, RowList *rows, Preface preface);

#endif
