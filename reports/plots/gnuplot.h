// Writes gnuplot's scripts, and runs them.
#ifndef REPORTS_PLOTS_GNUPLOT_H
#define REPORTS_PLOTS_GNUPLOT_H

#include "reports/document/chart.h"
#include "support/arena.h"

#include <stdio.h>

// A script NAME.gp that draws NAME.svg, .png and .pdf from NAME.dat. The caller checks the stream.
void chart_write_script(FILE *stream, Arena *arena, const Chart *chart);
void chart_write_data(FILE *stream, const Chart *chart);

// A quoted string in which gnuplot finds nothing but text. The caller checks the stream.
void gnuplot_put_string(FILE *stream, const char *text);

// Runs the scripts in `folder`, a few at a time, with the gnuplot on PATH, without a shell or the
// user's settings. The status is `unsupported` where there is no gnuplot.
bool gnuplot_run(const char *folder, const char *const *scripts, size_t count, double limit_s,
                 Error *error);

#endif
