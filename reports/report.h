// What a run leaves for people to read.
#ifndef REPORTS_REPORT_H
#define REPORTS_REPORT_H

#include "reports/analysis/devices.h"
#include "reports/document/preface.h"

#include <stdio.h>

// Prints the speedup and error of each case, a table for each device. False: it could not write.
bool report_print_table(FILE *stream, const Row *rows, size_t count, Error *error);

// One line for each device of modelled rows: the speedup and its cause.
bool report_print_modelled(FILE *stream, const Row *rows, size_t count, Error *error);

// The verdict on each network, if there are any.
bool report_print_verdicts(FILE *stream, const Row *rows, size_t count, const FactList *facts,
                           Error *error);

// Writes report.html, report.md, report.tex, plots/ and tables/ into `folder`, in place of our
// earlier ones. Where the plots cannot be drawn the text is still written, it succeeds, and
// `warning` (else left ok) says why and what to do.
bool report_write(const char *folder, const Row *rows, size_t count, Preface preface,
                  Error *warning, Error *error);

#endif
