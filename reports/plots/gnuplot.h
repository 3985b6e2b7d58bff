// Runs gnuplot.
#ifndef REPORTS_PLOTS_GNUPLOT_H
#define REPORTS_PLOTS_GNUPLOT_H

#include "support/error.h"

// Runs the scripts in `folder`, a few at a time, with the gnuplot on PATH, without a shell or the
// user's settings. The status is `unsupported` where there is no gnuplot.
bool gnuplot_run(const char *folder, const char *const *scripts, size_t count, double limit_s,
                 Error *error);

#endif
