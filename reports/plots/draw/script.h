// A chart in gnuplot's language.
#ifndef REPORTS_PLOTS_DRAW_SCRIPT_H
#define REPORTS_PLOTS_DRAW_SCRIPT_H

#include "reports/document/chart.h"
#include "support/arena.h"

#include <stdio.h>

// A script NAME.gp that draws NAME.svg, .png and .pdf from NAME.dat. The caller checks the stream.
void picture_write_script(FILE *stream, Arena *arena, Picture picture);
void picture_write_data(FILE *stream, Arena *arena, Picture picture);

#endif
