// A script NAME.gp that draws NAME.svg, .png and .pdf from NAME.dat. The caller checks the stream.
#ifndef REPORTS_PLOTS_SCRIPT_H
#define REPORTS_PLOTS_SCRIPT_H

#include "reports/document/chart.h"
#include "support/arena.h"

#include <stdio.h>

void chart_write_script(FILE *stream, Arena *arena, const Chart *chart);
void chart_write_data(FILE *stream, const Chart *chart);

#endif
