// How the times went from night to night, where the rows are of several.
#ifndef REPORTS_SECTIONS_TREND_H
#define REPORTS_SECTIONS_TREND_H

#include "reports/plots/plots.h"

void add_trend(Document *document, Plotter *plotter, const Row *rows, size_t count);

#endif
